"""Free, occupied and unknown space, and the ways through it."""
