"""Video and photos, as one stream of frames."""
