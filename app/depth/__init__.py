"""Depth maps from keyframes."""
