"""Where each drone may fly, and from where it can look at each cell."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Point, Polygon

from app.geometry.arrays import Floats, Mask
from app.geometry.flight_plan import polygons_of
from app.geometry.survey_plan import SurveyPlan
from app.geometry.ways import Ways
from app.planning.survey.member import Member

_OFF_CENTRE = 0.4  # Of a cell's side. From further off, its middle is at the edge of the picture.

Place = Sequence[float] | Floats


class Airspace:
    """The piece of the flyable space that a drone reaches from its home."""

    def __init__(self, plan: SurveyPlan, home_m: Place, keep_out_m: Sequence[shapely.Geometry] = ()) -> None:
        self._plan = plan
        open_m = plan.flyable_m.difference(shapely.union_all([Polygon(), *keep_out_m]))
        home = Point(home_m[0], home_m[1])
        self._allowed_m = min(polygons_of(plan.allowed_m), key=home.distance, default=Polygon())
        parts_m = [part_m for part_m in polygons_of(open_m) if part_m.intersects(self._allowed_m)]
        self.area_m = min(parts_m, key=home.distance, default=Polygon())
        shapely.prepare(self.area_m)
        # With no such piece it looks at nothing, but must still come home.
        self.passable_m = self._allowed_m if self.area_m.is_empty else self.area_m

    def way_in_m(self, place_m: Place) -> Floats:
        """From a place that may lie in the margin to the nearest one that does not, with both ends."""
        place = Point(place_m[0], place_m[1])
        if self.passable_m.covers(place):
            return shapely.get_coordinates(place)
        line_m = shapely.shortest_line(place, self.passable_m)
        if self._allowed_m.covers(line_m):
            return shapely.get_coordinates(line_m)
        back_m = shapely.get_coordinates(shapely.shortest_line(place, self._allowed_m))
        onward_m = Ways(self._allowed_m, np.array([back_m[1], line_m.coords[1]])).between_m(0, 1)
        return np.vstack([back_m[:1], onward_m])

    def stations(self) -> tuple[Floats, Mask]:
        """For each cell, the place from which to look at it, and whether there is one."""
        stations_m = self._plan.grid.centres_m.copy()
        reached = shapely.intersects_xy(self.area_m, *stations_m.T)
        barred = np.flatnonzero(~reached)
        centres = shapely.points(stations_m[barred])
        near = shapely.dwithin(self.area_m, centres, _OFF_CENTRE * self._plan.swath_m)
        stations_m[barred[near]] = shapely.get_coordinates(shapely.shortest_line(self.area_m, centres[near]))[::2]
        reached[barred[near]] = True
        return stations_m, reached


def way_between(plan: SurveyPlan, start_m: Place, end_m: Place, keep_out_m: Sequence[shapely.Geometry] = ()) -> Floats:
    """N x 2, with both ends: the shortest way inside the fence and round the zones, with the margin."""
    airspace = Airspace(plan, end_m, keep_out_m)
    out_m, in_m = airspace.way_in_m(start_m), airspace.way_in_m(end_m)
    between_m = Ways(airspace.passable_m, np.array([out_m[-1], in_m[-1]])).between_m(0, 1)
    return np.vstack([out_m[:-1], between_m, in_m[-2::-1]])


def unreachable_cells(plan: SurveyPlan, members: Sequence[Member]) -> list[int]:
    """Those that the fence, the zones and the keep-outs hide from every drone, however much time there is."""
    reached = np.zeros(len(plan.grid), bool)
    for member in members:
        reached |= Airspace(plan, member.home_m, member.keep_out_m).stations()[1]
    return np.flatnonzero(~reached).tolist()
