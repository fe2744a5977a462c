"""The running flight, as the station starts, commands and watches it."""
