"""The fence and the no-fly zones as exact lines. They need no map, and the fence may be concave."""

import numpy as np
import shapely

from app.geometry.arrays import Floats
from app.geometry.flight_plan import FlightPlan

_NEARBY_M = 5.0
_NOWHERE_M = 1e6
_ROUNDING_M = 1e-6


class Bounds:
    """A gap is the level distance to a line, and is negative on its wrong side. Places are N x 2 or N x 3."""

    def __init__(self, plan: FlightPlan) -> None:
        self._fence_m, self._zones_m = plan.fence_m, plan.zones_m.intersection(plan.fence_m.buffer(_NEARBY_M)).buffer(0)
        self._fence_line_m, self._zone_lines_m = self._fence_m.boundary, self._zones_m.boundary
        self._keep_out_m = shapely.union_all(plan.keep_out_m)

    def fence_gaps_m(self, places_m: Floats) -> Floats:
        return _depths_m(self._fence_m, self._fence_line_m, places_m)

    def zone_gaps_m(self, places_m: Floats) -> Floats:
        if self._zones_m.is_empty:
            return np.full(len(places_m), _NOWHERE_M)
        return -_depths_m(self._zones_m, self._zone_lines_m, places_m)

    def gaps_m(self, places_m: Floats) -> Floats:
        return np.minimum(self.fence_gaps_m(places_m), self.zone_gaps_m(places_m))

    def near_drawn(self, place_m: Floats, reach_m: float) -> bool:
        """Whether it is this near what the user has drawn, widened by the map's error."""
        return bool(shapely.dwithin(self._keep_out_m, shapely.Point(place_m[:2]), reach_m))

    def trespass(self, line_m: Floats, margins_m: Floats) -> str | None:
        """Why a straight move, given as close points, may not be flown. Within its margin it may only get no nearer."""
        gaps_m = self.gaps_m(line_m)
        too_near = gaps_m < np.minimum(margins_m, np.maximum.accumulate(gaps_m) - _ROUNDING_M)
        # A sliver of a zone, or a notch in the fence, may lie between two points.
        if gaps_m[0] > 0 and shapely.intersects([self._fence_line_m, self._zone_lines_m], _chord(line_m)).any():
            too_near[gaps_m.argmin()] = True
        return self.refusal(line_m[too_near.argmax()]) if too_near.any() else None

    def refusal(self, place_m: Floats) -> str:
        """Names the line that is nearer to this place."""
        if self.zone_gaps_m(place_m[None])[0] < self.fence_gaps_m(place_m[None])[0]:
            return "The next move would come too near a no-fly zone"
        return "The next move would come too near the fence"


def _depths_m(area_m: shapely.Geometry, boundary_m: shapely.Geometry, places_m: Floats) -> Floats:
    distances_m = shapely.distance(boundary_m, shapely.points(places_m[:, :2]))
    return np.where(shapely.contains_xy(area_m, places_m[:, 0], places_m[:, 1]), distances_m, -distances_m)


def _chord(line_m: Floats) -> shapely.LineString:
    return shapely.LineString(line_m[[0, -1], :2])
