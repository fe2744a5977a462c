"""The station's views from above: base maps, and aerial pictures with their buildings."""
