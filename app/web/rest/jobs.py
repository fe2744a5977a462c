"""The queue of work in the background."""

from app.web.rest.area import area

api = area("jobs", "Jobs")
