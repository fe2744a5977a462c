"""Reads a corridor's key points (straight, turn, crossroad) from depth."""
