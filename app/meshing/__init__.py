"""Surfaces from depth maps."""
