"""Depth maps, from keyframes or from one picture."""
