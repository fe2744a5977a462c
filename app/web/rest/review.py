"""What lies behind a model: its photos, coverage and timeline."""

from app.web.rest.area import area

api = area("review", "Review")
