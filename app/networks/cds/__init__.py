"""CDS-MVSNet: depth from a reference view and its sources."""
