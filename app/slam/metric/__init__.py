"""Ties a flight's map to the mission frame by the drone's own readings: scale, up, heading and video lag."""
