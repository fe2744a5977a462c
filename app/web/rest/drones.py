"""A drone on the ground: its checks and its video."""

from app.web.rest.area import area

api = area("drones", "Drones")
