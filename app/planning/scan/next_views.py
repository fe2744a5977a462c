"""Chooses the pass that would add most surface for each second of battery.

Stereo needs motion, so a view is a stretch of a contour round the target, flown at one height.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats, Ints
from app.geometry.paths import resampled
from app.messages import Coverage, Grade
from app.planning.scan.aim import tilts_rad
from app.planning.scan.known import CLEARANCE_M, LOWEST_M, Known
from app.planning.scan.visibility import Patches, Sightlines

# A model with holes is worth more flying than one that is nearly whole. Gains are shares of the whole surface.
_COVERAGES, _LEAST_GAINS_PER_S = (0.9, 0.97), (0.0003, 0.001)
_SPEED_MPS = 0.45  # With the stops between moves.
_CLIMB_MPS = 0.5
_CHANGE_S = 5.0  # To stop, turn and start.
_LOOK_S = 8.0
_WAY_HOME_WEIGHT = 0.5  # Only the last pass pays for its way home.
_SPACING_M = 0.5
_LENGTHS = (4, 8, 14, 22, 34, 50, 80)  # In samples.
_NEAREST_M = CLEARANCE_M + 0.55
_ABOUT_EDGE_M = np.array([-0.5, 0.1, 0.8])  # From where a roof's near edge leaves a fixed camera's picture.
_OVER_ROOF = np.array([0.3, 0.7, 1.2])  # Heights for a gimbal, in distances from the target.
_ASIDES_RAD = np.radians((0, -35, 35))
_WORTH = {Grade.UNSEEN: 1.0, Grade.WEAK: 0.5, Grade.GOOD: 0.0}
_PATCHES = 200
_VIEWS_TO_MEASURE = 3.0
_PATIENCE_VIEWS = 4.0  # A patch that this many good views did not mend is plain, or is not there.
_BANNED_M = 1.0


@dataclass(frozen=True, eq=False)
class Pass:
    points_m: Floats
    aside_rad: float
    gain_per_s: float


class NextViews:
    def __init__(self) -> None:
        self._flown = np.empty((0, 5))  # The mapper's list of views is some seconds old.
        self._banned_m = np.empty((0, 3))

    def flown(self, known: Known, points_m: Floats, aside_rad: float) -> None:
        points_m = resampled(points_m, _SPACING_M)
        yaws_rad = known.bearings_rad(points_m) + aside_rad
        self._flown = np.vstack([self._flown, np.column_stack([points_m, yaws_rad, tilts_rad(known, points_m)])])

    def failed(self, points_m: Floats) -> None:
        self._banned_m = np.vstack([self._banned_m, points_m])

    def worth_finishing(self, known: Known, rest_m: Floats, aside_rad: float) -> bool:
        """A pass is chosen on a map that is some seconds old, and its first part may show more than was hoped."""
        if known.coverage is None:
            return False
        patches, gains = self._wanted(known, known.coverage)
        rest_m = resampled(rest_m, _SPACING_M)
        sightlines = _sightlines(known, patches, rest_m, tilts_rad(known, rest_m))
        seen = np.cumsum(sightlines.quality(known.bearings_rad(rest_m) + aside_rad), axis=0)
        gained = np.minimum(seen / _VIEWS_TO_MEASURE, 1) @ gains
        return bool(
            np.any(gained > _least_gain_per_s(known.coverage) * _SPACING_M / _SPEED_MPS * np.arange(1, len(rest_m) + 1))
        )

    def best(self, known: Known, at_m: Floats) -> Pass | None:
        """None when no pass is worth its time."""
        if known.coverage is None:
            return None
        patches, gains = self._wanted(known, known.coverage)
        least_per_s = _least_gain_per_s(known.coverage)
        if gains.sum() < least_per_s * _CHANGE_S:
            return None
        contours_m = list(_contours_m(known))
        ends_m, splits = np.vstack([at_m, *contours_m]), np.cumsum([1, *map(len, contours_m)])[:-1]
        there_s = known.room.ways_m(at_m, ends_m, CLEARANCE_M) / _SPEED_MPS
        there_s = np.hypot(there_s, (ends_m[:, 2] - at_m[2]) / _CLIMB_MPS) + _CHANGE_S
        there_s += _LOOK_S * (known.room.free_m(ends_m) < CLEARANCE_M)
        base_m = np.array(known.plan.base_m.coords[0])
        home_m = known.room.ways_m(np.append(base_m, at_m[2]), ends_m, CLEARANCE_M)
        home_m = np.where(np.isfinite(home_m), home_m, np.linalg.norm(ends_m[:, :2] - base_m, axis=1))
        back_s = _WAY_HOME_WEIGHT * (home_m - home_m[0]) / _SPEED_MPS
        passes = (
            found
            for parts in zip(contours_m, np.split(there_s, splits)[1:], np.split(back_s, splits)[1:], strict=True)
            for found in self._passes(known, patches, gains, *parts)
        )
        best = max(passes, key=lambda found: found.gain_per_s, default=None)
        return best if best and best.gain_per_s >= least_per_s else None

    def _wanted(self, known: Known, coverage: Coverage) -> tuple[Patches, Floats]:
        """A sample of the patches that are not good, each with the share of the surface that it may add."""
        worth = np.array([_WORTH[grade] for grade in Grade])[coverage.grades]
        shares = np.cumsum(worth * coverage.areas_m2 / coverage.areas_m2.sum())
        drawn = np.searchsorted(shares, (np.arange(_PATCHES) + 0.5) / _PATCHES * shares[-1])
        chosen, counts = np.unique(drawn, return_counts=True)
        patches = Patches(coverage.points_m[chosen], coverage.normals[chosen])
        views = np.vstack([coverage.views, self._flown])
        tries = _sightlines(known, patches, views[:, :3], views[:, 4]).quality(views[:, 3])
        return patches, counts * shares[-1] / _PATCHES * np.exp(-(tries**2).sum(axis=0) / _PATIENCE_VIEWS)

    def _passes(
        self, known: Known, patches: Patches, gains: Floats, contour_m: Floats, there_s: Floats, back_s: Floats
    ) -> Iterator[Pass]:
        """The best stretch of one contour, for each heading and length."""
        usable = (known.room.unblocked_m(contour_m) >= CLEARANCE_M) & np.isfinite(there_s)
        usable &= np.linalg.norm(contour_m[:, None] - self._banned_m, axis=-1).min(axis=1, initial=np.inf) > _BANNED_M
        count = len(contour_m)
        sightlines = _sightlines(known, patches, contour_m, tilts_rad(known, contour_m))
        bearings_rad = known.bearings_rad(contour_m)
        unusable = _running(1.0 - usable)
        for aside_rad in _ASIDES_RAD:
            seen = _running(sightlines.quality(bearings_rad + aside_rad))
            for length in sorted({min(length, count) for length in _LENGTHS}):
                firsts: Ints = np.flatnonzero(unusable[length : length + count] == unusable[:count])
                if not len(firsts):
                    break
                lasts = (firsts + length - 1) % count
                gained = np.minimum((seen[firsts + length] - seen[firsts]) / _VIEWS_TO_MEASURE, 1) @ gains
                ends_s = np.array([there_s[firsts] + back_s[lasts], there_s[lasts] + back_s[firsts]])
                rates = gained / (np.maximum(ends_s, _CHANGE_S) + length * _SPACING_M / _SPEED_MPS)
                backwards, index = np.unravel_index(rates.argmax(), rates.shape)
                points_m = contour_m[(firsts[index] + np.arange(length)) % count]
                yield Pass(points_m[::-1] if backwards else points_m, float(aside_rad), float(rates.max()))


def _sightlines(known: Known, patches: Patches, positions_m: Floats, tilts_down_rad: Floats) -> Sightlines:
    return Sightlines(known.room.space, patches, positions_m, tilts_down_rad, known.plan.standoff_m, known.aircraft)


def _least_gain_per_s(coverage: Coverage) -> float:
    return float(np.interp(coverage.share, _COVERAGES, _LEAST_GAINS_PER_S))


def _contours_m(known: Known) -> Iterator[Floats]:
    """Low for undersides, level with the top, and as high as still shows the near edge of the roof, or the far."""
    aircraft = known.aircraft
    nearest_m, rise_m = _NEAREST_M + 2 * aircraft.bulk_m, 1.0 + aircraft.bulk_m
    standoff_m = max(known.plan.standoff_m, nearest_m)
    for distance_m in np.linspace(nearest_m, standoff_m, 1 + min(math.ceil(standoff_m - nearest_m), 2)):
        places_m = known.contour_m(distance_m, _SPACING_M)
        over_m = _OVER_ROOF * distance_m if aircraft.gimbal else aircraft.sees_below * distance_m + _ABOUT_EDGE_M
        heights_m = [*np.arange(known.foot_m + LOWEST_M, known.top_m + 0.8, rise_m), *(known.top_m + over_m)]
        flyable_m = known.flyable_heights_m(known.pivot_m, np.array(heights_m))
        for height_m in np.unique(np.round(flyable_m, 1)):
            yield np.column_stack([places_m, known.flyable_heights_m(places_m, height_m)])


def _running(values: Floats) -> Floats:
    """Sums from the first row, twice round, so that any stretch is one difference."""
    return np.cumsum(np.concatenate([np.zeros_like(values[:1]), values, values]), axis=0)
