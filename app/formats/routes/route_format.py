"""The apps that a route can be written for."""

from enum import StrEnum

from app.formats.routes.itinerary import Itinerary
from app.formats.routes.kml import kml_file
from app.formats.routes.litchi import MOST_LITCHI_WAYPOINTS, litchi_file
from app.formats.routes.mavlink_mission import MOST_MAVLINK_WAYPOINTS, qgc_file, waypoints_file


class RouteFormat(StrEnum):
    QGC = "qgc"
    WAYPOINTS = "waypoints"
    LITCHI = "litchi"
    KML = "kml"

    @property
    def suffix(self) -> str:
        return _FORMS[self][0]

    @property
    def media_type(self) -> str:
        return _FORMS[self][1]

    @property
    def most_waypoints(self) -> int | None:
        return _FORMS[self][2]

    def file(self, itinerary: Itinerary) -> bytes:
        return _FORMS[self][3](itinerary)


_FORMS = {
    RouteFormat.QGC: (".plan", "application/json", MOST_MAVLINK_WAYPOINTS, qgc_file),
    RouteFormat.WAYPOINTS: (".waypoints", "text/plain", MOST_MAVLINK_WAYPOINTS, waypoints_file),
    RouteFormat.LITCHI: (".csv", "text/csv", MOST_LITCHI_WAYPOINTS, litchi_file),
    RouteFormat.KML: (".kml", "application/vnd.google-earth.kml+xml", None, kml_file),
}
