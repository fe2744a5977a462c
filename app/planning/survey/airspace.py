"""Where each drone may fly, and from where it can look at each cell."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Point, Polygon

from app.errors import BadInput
from app.geometry.arrays import Floats, Mask
from app.geometry.flight_plan import polygons_of
from app.geometry.survey_plan import HIGHEST_SURVEY_M, MAX_BUDGET_S, MAX_DRONES, SurveyPlan
from app.geometry.ways import Ways
from app.planning.survey.member import Member

_OFF_CENTRE = 0.4  # Of a cell's side. From further off, its middle is at the edge of the picture.
_DRIFT = 2.5  # In margins: as far as a point that is allowed may lie from the flyable space, at a corner.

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

    def way_in_m(self, place_m: Place) -> Floats:
        """From a place that may lie in the margin to the nearest one that does not, with both ends."""
        place = Point(place_m[0], place_m[1])
        if self.area_m.is_empty or self.area_m.covers(place):
            return shapely.get_coordinates(place)
        line_m = shapely.shortest_line(place, self.area_m)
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
    area_m = plan.allowed_m if airspace.area_m.is_empty else airspace.area_m
    between_m = Ways(area_m, np.array([out_m[-1], in_m[-1]])).between_m(0, 1)
    return np.vstack([out_m[:-1], between_m, in_m[-2::-1]])


def unreachable_cells(plan: SurveyPlan, members: Sequence[Member]) -> list[int]:
    """Those that the fence, the zones and the keep-outs hide from every drone, however much time there is."""
    reached = np.zeros(len(plan.grid), bool)
    for member in members:
        reached |= Airspace(plan, member.home_m, member.keep_out_m).stations()[1]
    return np.flatnonzero(~reached).tolist()


def check_survey(plan: SurveyPlan, members: Sequence[Member]) -> None:
    """Before take-off. Raises BadInput, with `place_m` where a place is at fault."""
    if not 1 <= len(members) <= MAX_DRONES:
        raise BadInput(f"A survey takes 1 to {MAX_DRONES} drones, not {len(members)}.")
    if not 0 < plan.budget_s <= MAX_BUDGET_S:
        raise BadInput(f"A survey lasts more than 0 and at most {MAX_BUDGET_S / 60:.0f} minutes: one battery's flight.")
    if not all(0 < each < math.inf for each in (plan.height_m, plan.speed_mps, plan.swath_m, plan.area_m.area)):
        raise BadInput("A survey's area, height, speed and swath must each be more than 0.")
    highest_m, ceiling_m = max(member.height_m for member in members), min(plan.ceiling_m, HIGHEST_SURVEY_M)
    if highest_m > ceiling_m:
        raise BadInput(
            f"The highest drone would fly at {highest_m:g} m, and the ceiling is {ceiling_m:g} m. "
            "Fly lower, or with fewer drones."
        )
    for member in members:
        check_home(plan, member.home_m)
    if len(unreachable_cells(plan, members)) == len(plan.grid):
        raise BadInput(
            "No part of the area can be reached: the fence and the no-fly zones bar it, or leave no way to it "
            f"that is wider than {2.5 * plan.margin_m:g} m. Move them back, or take off nearer to it.",
            place_m=plan.aim_m.coords[0],
        )


def check_home(plan: SurveyPlan, home_m: tuple[float, float]) -> None:
    home = Point(home_m)
    if plan.zones_m.intersects(home):
        fault = "in a no-fly zone"
    elif not plan.fence_m.covers(home):
        fault = "outside the fence"
    elif not Airspace(plan, home_m).area_m.dwithin(home, _DRIFT * plan.margin_m + 1e-3):
        fault = f"with no room to keep {plan.margin_m:g} m from the fence and the no-fly zones"
    else:
        return
    raise BadInput(f"A drone would take off {fault}. Move the take-off point, or the line.", place_m=home_m)
