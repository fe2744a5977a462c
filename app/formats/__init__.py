"""Files that users bring or keep."""
