"""Finds where photos were taken from, with COLMAP."""
