"""The legs of each pattern, chosen one at a time from what is known when the last one ends."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np
import shapely

from app.geometry.arrays import Floats
from app.planning.orbit.policy import GeometricPolicy, Policy
from app.planning.scan.known import Known
from app.planning.scan.leg import Leg, NoWayOn
from app.planning.scan.next_views import NextViews
from app.planning.scan.patterns import Pattern
from app.planning.scan.revisit import Revisit
from app.planning.scan.ring import Ring
from app.planning.scan.ring_heights import ring_heights_m
from app.planning.scan.track import Track

_RINGS_SHARE = 0.75  # Of the progress shown.
_PASSES_EXPECTED = 3
_SHORTEST_ARC = 0.05
_RING_GAP_M = 0.6
_GIMBAL_RING_GAP = 0.45  # In stand-offs. Tilting the camera does for less.
_OVER_SCOUTING_M, _FACING_RAD, _FACING_SHARE, _WELL_COVERED = 0.8, math.radians(30), 0.7, 0.85
_BLOCKED = "An obstacle, the fence or a no-fly zone blocks the way. Leave more room, or use a smaller stand-off"

_SURVEY_OVERLAP = 0.6
_SURVEY_LOWEST_M = 1.5
_SHAPE_SPACING_M = 0.03


class Tour(Protocol):
    def next_leg(self, known: Known, at_m: Floats) -> Leg | None:
        """None when the scan is done."""

    def progress(self, leg_progress: float) -> float: ...


def tour_for(pattern: Pattern, policy: Policy) -> Tour:
    match pattern:
        case Pattern.ADAPTIVE:
            return AdaptiveTour(policy)
        case Pattern.RING:
            return Rings(policy, lambda known: _needed_rings_m(known)[:1])
        case Pattern.STACKED:
            return Rings(GeometricPolicy(), _layers_m, _circle_m)
        case Pattern.BOUSTROPHEDON:
            return Boustrophedon()


class Rings:
    """The heights are chosen again after each ring, which shows more of how tall the target is."""

    def __init__(
        self,
        policy: Policy,
        heights_m: Callable[[Known], list[float]],
        shape_m: Callable[[Known], Floats] = lambda known: known.outline_m,
        views_follow: bool = False,
    ) -> None:
        self._policy, self._heights_m, self._shape_m, self._views_follow = policy, heights_m, shape_m, views_follow
        self._rings: list[Ring] = []
        self._height_m = -math.inf
        self._expected = 1

    @property
    def barred(self) -> bool:
        return bool(self._rings) and self._rings[0].progress < _SHORTEST_ARC

    def next_leg(self, known: Known, at_m: Floats) -> Leg | None:
        if self.barred:
            if self._views_follow:
                return None
            raise NoWayOn(_BLOCKED)
        is_gimballed = known.aircraft.gimbal and self._views_follow
        gap_m = _GIMBAL_RING_GAP * known.plan.standoff_m if is_gimballed else _RING_GAP_M
        left_m = [height_m for height_m in self._heights_m(known) if height_m > self._height_m + gap_m]
        if is_gimballed and len(self._rings) == 1 and _only_scouted(known, self._height_m):
            left_m.insert(0, self._height_m + _OVER_SCOUTING_M)
        if not left_m:
            return None
        self._height_m, self._expected = left_m[0], len(self._rings) + len(left_m)
        name = f"Ring {len(self._rings) + 1}, {self._height_m:.1f} m up"
        self._rings.append(Ring(self._policy, self._height_m, name, self._shape_m, self._views_follow))
        return self._rings[-1]

    def progress(self, leg_progress: float) -> float:
        return (len(self._rings) - 1 + leg_progress) / self._expected


class AdaptiveTour:
    def __init__(self, policy: Policy) -> None:
        self._rings = Rings(policy, _needed_rings_m, views_follow=True)
        self._views = NextViews()
        self._passes = 0

    def next_leg(self, known: Known, at_m: Floats) -> Leg | None:
        if not self._passes and (ring := self._rings.next_leg(known, at_m)):
            return ring
        best = self._views.best(known, at_m)
        if best is None:
            if self._rings.barred and not self._passes:
                raise NoWayOn(_BLOCKED)
            return None
        self._passes += 1
        return Revisit(self._views, best)

    def progress(self, leg_progress: float) -> float:
        if not self._passes:
            return _RINGS_SHARE * self._rings.progress(leg_progress)
        return 1 - (1 - _RINGS_SHARE) * math.exp(-(self._passes - 1 + leg_progress) / _PASSES_EXPECTED)


class Boustrophedon:
    """Up one column and down the next, round the box that holds the target."""

    def __init__(self) -> None:
        self._begun = False

    def next_leg(self, known: Known, at_m: Floats) -> Leg | None:
        if self._begun:
            return None
        self._begun = True
        standoff_m = known.plan.standoff_m
        rim_m = shapely.orient_polygons(shapely.oriented_envelope(_hull_m(known)).buffer(standoff_m)).exterior
        picture_m = 2 * math.tan(known.aircraft.half_width_rad) * standoff_m
        columns = math.ceil(rim_m.length / ((1 - _SURVEY_OVERLAP) * picture_m))
        along_m = (rim_m.project(shapely.Point(at_m[:2])) + np.arange(columns) * rim_m.length / columns) % rim_m.length
        places_m = np.repeat(shapely.get_coordinates(shapely.line_interpolate_point(rim_m, along_m)), 2, axis=0)
        low_m, *_, high_m = _layers_m(known) * 2
        heights_m = known.foot_m + np.resize([low_m, high_m, high_m, low_m], len(places_m))
        corners_m = np.column_stack([places_m, known.flyable_heights_m(places_m, heights_m)])
        return Track(corners_m, "Sweeping up and down", tries=columns)

    def progress(self, leg_progress: float) -> float:
        return leg_progress


def _only_scouted(known: Known, height_m: float) -> bool:
    """Along a long wall the first ring looks at its way, and the ring over the roof does not make up for that."""
    views = known.views[known.views[:, 2] < known.foot_m + height_m + _OVER_SCOUTING_M / 2]
    if known.coverage is None or known.coverage.share > _WELL_COVERED or not len(views):
        return False
    return bool(np.mean(np.cos(views[:, 3] - known.bearings_rad(views)) > math.cos(_FACING_RAD)) < _FACING_SHARE)


def _needed_rings_m(known: Known) -> list[float]:
    return ring_heights_m(known.ring_height_m, known.plan.standoff_m, known.plan.top_m - known.foot_m, known.aircraft)


def _layers_m(known: Known) -> list[float]:
    """Evenly overlapping pictures from the foot to one layer over the top, as a structure scan has them."""
    rise_m = (1 - _SURVEY_OVERLAP) * (known.aircraft.sees_below + known.aircraft.sees_above) * known.plan.standoff_m
    heights_m = known.foot_m + np.arange(_SURVEY_LOWEST_M, max(known.height_m, _SURVEY_LOWEST_M) + 1.5 * rise_m, rise_m)
    return (np.unique(known.flyable_heights_m(known.pivot_m, heights_m)) - known.foot_m).tolist()


def _hull_m(known: Known) -> shapely.Geometry:
    return shapely.MultiPoint(known.footprint_m).convex_hull.buffer(0.05)


def _circle_m(known: Known) -> Floats:
    return shapely.get_coordinates(shapely.minimum_bounding_circle(_hull_m(known)).segmentize(_SHAPE_SPACING_M))
