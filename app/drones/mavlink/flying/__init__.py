"""All that can move a MAVLink drone."""
