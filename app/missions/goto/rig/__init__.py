"""The planner stage of a Go to with four cameras and two LiDARs."""
