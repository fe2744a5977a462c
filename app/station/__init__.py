"""Jobs and running flights."""
