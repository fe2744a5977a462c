"""Files for other tools and for clients."""

from app.web.rest.area import area

api = area("exports", "Exports")
