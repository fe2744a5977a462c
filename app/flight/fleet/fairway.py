"""Where one drone of a fleet may fly, as its own pilot checks it, and its ways through that."""

import numpy as np
import shapely
from shapely import Point

from app.errors import BadInput
from app.flight.fleet.berths import Berth
from app.geometry.flight_plan import polygons_of
from app.geometry.survey_plan import SurveyPlan
from app.geometry.ways import Ways, shrunk_m

_ROUNDING_M = 0.01


class Fairway:
    """Its ways keep half of the plan's margin, so a drone that has strayed from its route is still in it."""

    def __init__(self, plan: SurveyPlan, berth: Berth) -> None:
        self._allowed_m = plan.allowed_m
        roomy_m = shrunk_m(plan.allowed_m, plan.margin_m / 2).difference(shapely.union_all(berth.keep_out_m))
        if not (pieces_m := polygons_of(roomy_m)):
            raise BadInput(f"The fence and the no-fly zones leave drone {berth.drone} no room. Widen the fence.")
        area_m = min(pieces_m, key=Point(berth.pad.place_m).distance)
        self._inside_m, self._ways = area_m.buffer(-_ROUNDING_M, join_style="mitre"), Ways(area_m, np.empty((0, 2)))
        shapely.prepare([self._allowed_m, self._inside_m])

    def allows(self, way_m: shapely.Geometry) -> bool:
        return bool(self._allowed_m.covers(way_m))

    def way_m(self, start_m: complex, end_m: complex) -> list[complex]:
        """The corners after the start, round the zones and the other pads, and the end."""
        corners_m = self._ways.joining_m(self._nearest_m(start_m), self._nearest_m(end_m))[1:-1] @ [1, 1j]
        way_m = [start_m, *corners_m.tolist(), end_m]
        if not self.allows(shapely.linestrings([(each.real, each.imag) for each in way_m])):
            way_m[1:-1] = [complex(*self._nearest_m(start_m)), *way_m[1:-1], complex(*self._nearest_m(end_m))]
        return way_m[1:]

    def _nearest_m(self, place_m: complex) -> np.ndarray:
        return shapely.get_coordinates(shapely.shortest_line(self._inside_m, Point(place_m.real, place_m.imag)))[0]
