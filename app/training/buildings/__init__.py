"""Trains the building detector."""
