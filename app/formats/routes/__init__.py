"""A survey's routes.geojson, and routes in the forms of other apps."""

from app.formats.routes.itinerary import Itinerary, Waypoint
from app.formats.routes.route_format import RouteFormat
from app.formats.routes.routes_file import ROUTES_FILE, StoredRoutes, read_routes, write_routes

__all__ = ["ROUTES_FILE", "Itinerary", "RouteFormat", "StoredRoutes", "Waypoint", "read_routes", "write_routes"]
