"""The maps that a plan is drawn on."""

from app.web.rest.area import area

api = area("basemaps", "Base maps")
