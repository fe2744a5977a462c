"""The stretch of a blind flight that takes photos, and whole flights made of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import Point, Polygon

from app.errors import BadInput
from app.formats.routes import Waypoint
from app.geometry.flight_plan import nearest_part, polygons_of
from app.geometry.survey_plan import SurveyPlan
from app.planning.survey.airspace import way_between

LOWEST_M = 10.0  # Over most houses and garden trees.
PHOTO_GAP_S = 2.0  # Few cameras take photos faster.

_TRANSIT_MPS = 5.0
_SHORTEST_LEG_M, _LONGEST_LEG_M = 0.8, 1900.0  # DJI's drones refuse legs under 0.6 m and over 2 km.
_FENCE_SIMPLIFIED_M = 0.5  # An autopilot stores few corners. Routes keep far more than this from the line.


@dataclass(frozen=True)
class Outing:
    plan: SurveyPlan  # For its fence, its zones and its margin.
    home_m: tuple[float, float]
    work: tuple[Waypoint, ...]
    keep_out_m: tuple[Polygon, ...] = ()
    notes: tuple[str, ...] = ()

    def flights(self, most_waypoints: int | None) -> list[tuple[Waypoint, ...]]:
        """Each from above home to above home. There are several only if one would have too many waypoints."""
        flights, work = [], self.work
        while True:
            count = len(work)
            while len(flight := self._flight(work[:count])) > (most_waypoints or math.inf):
                count = min(count - 1, count * (most_waypoints or 0) // len(flight))
                if count < 2:
                    raise BadInput("The way round the no-fly zones has too many corners for this app. Simplify them.")
            flights.append(flight)
            if count == len(work):
                return flights
            work = work[count - 1 :]

    def fences_m(self) -> tuple[Polygon, tuple[Polygon, ...]]:
        """The fence and the zones that reach into it, all without holes. A zone round home is cut from the fence."""
        home, fence_m, zones_m = Point(self.home_m), self.plan.fence_m, []
        for zone_m in polygons_of(self.plan.zones_m.intersection(fence_m.buffer(self.plan.margin_m))):
            if Polygon(zone_m.exterior).contains(home):
                fence_m = nearest_part(fence_m.difference(zone_m), home)
            else:
                zones_m.append(zone_m)
        outlines_m = [Polygon(each.exterior).simplify(_FENCE_SIMPLIFIED_M) for each in (fence_m, *zones_m)]
        return outlines_m[0], tuple(filter(fence_m.intersects, outlines_m[1:]))

    def _flight(self, work: Sequence[Waypoint]) -> tuple[Waypoint, ...]:
        ending = replace(work[-1], photo_spacing_m=None, speed_mps=max(work[-1].speed_mps, _TRANSIT_MPS))
        return _spaced([*self._transit(work[0])[::-1], *work[:-1], ending, *self._transit(work[-1])])

    def _transit(self, start: Waypoint) -> list[Waypoint]:
        """From there to above home, as high as the flight ever goes."""
        if math.dist(start.place_m[:2], self.home_m) < _SHORTEST_LEG_M:
            return []
        height_m = max(waypoint.place_m[2] for waypoint in self.work)
        way_m = way_between(self.plan, start.place_m, self.home_m, self.keep_out_m).tolist()
        speed_mps = max(start.speed_mps, _TRANSIT_MPS)
        return [Waypoint((x_m, y_m, height_m), speed_mps, None, start.look_at_m) for x_m, y_m in way_m]


def _spaced(waypoints: Sequence[Waypoint]) -> tuple[Waypoint, ...]:
    """With those too near each other joined, and legs that are too long cut."""
    kept = [waypoints[0]]
    for waypoint in waypoints[1:]:
        last = kept[-1]
        length_m = math.dist(last.place_m, waypoint.place_m)
        if length_m < _SHORTEST_LEG_M:
            kept[-1] = replace(waypoint, place_m=last.place_m)
            continue
        cuts_m = np.linspace(last.place_m, waypoint.place_m, math.ceil(length_m / _LONGEST_LEG_M) + 1)[1:-1]
        kept += [*(replace(last, place_m=(x_m, y_m, z_m)) for x_m, y_m, z_m in cuts_m.tolist()), waypoint]
    return tuple(kept)


def track_m(waypoints: Sequence[Waypoint]) -> shapely.LineString:
    return shapely.LineString([waypoint.place_m[:2] for waypoint in waypoints])
