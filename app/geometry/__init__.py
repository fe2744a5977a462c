"""Poses, cameras, regions and geodesy."""
