"""A model's measurements, scale and crop."""

from app.web.rest.area import area

api = area("measurements", "Measurements")
