"""Depth from one picture, with or without a few measured points."""
