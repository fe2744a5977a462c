"""Targets and their surroundings, as textured triangles in the mission frame."""
