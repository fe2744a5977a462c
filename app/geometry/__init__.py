"""Poses, cameras, geodesy and the shapes of plans: values that do no input or output."""
