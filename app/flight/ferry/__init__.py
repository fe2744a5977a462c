"""Takes a drone by GPS to a far target, and back."""
