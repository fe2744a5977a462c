"""Finding a way with four cameras and two LiDARs (sensor-fusion-navigation)."""
