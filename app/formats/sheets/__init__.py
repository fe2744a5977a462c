"""Sheets that are true to scale on paper: a model's drawings, and the marker."""
