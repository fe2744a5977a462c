"""Footage and archives on their way in."""

from app.web.rest.area import area

api = area("imports", "Imports")
