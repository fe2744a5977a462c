"""Gives each reader an input past a limit that the docs state, or one inside the limits that is made to be costly."""
