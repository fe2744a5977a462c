"""From boxes in single pictures to the word that another drone is near."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.perception.drones_boxes import Box

NEAR_RAD = 0.06  # A drone 0.45 m wide is then 7.5 m off.
CLOSE_RAD = 0.1  # One as small as a Tello is then 1.8 m off: too close to pass, however long it has stayed put.
PASSABLE_M = 3.0  # Unless its parallax shows it to be at least so far off.
FIXED_AFTER_S = 20.0
FAR_AFTER_S, WIDEST_DRONE_M = 5.0, 1.0  # For a thing whose parallax shows it to be wider, like a parked car.
_LOOKS, _CONFIRMING = 4, 3  # A track ends when all of its last looks missed it.
_CONVINCING = (0.1, 0.3), (0.7, 0.8)  # Widths, and the mean score that each needs: a large drone is plain to see.
_TURN_RADPS, _GROWTH = 0.5, 1.8  # How fast a drone may cross the picture, and how much it may grow between looks.
_SPANS_M = np.geomspace(0.15, 10, 60)  # What a lookalike may measure.
_SAME_RAD, _SAME_GROWTH = 0.06, 1.5
_LONGEST_GAP_S = 4.0
_MOST_SPOTS = 64


@dataclass(frozen=True, eq=False)
class Sighting:
    stamp_s: float
    eye_m: Floats
    direction: Floats  # In the mission frame, so that the camera's own turning does not count.
    width_rad: float
    score: float

    @classmethod
    def of(cls, box: Box, camera: Camera, mission_from_camera: Pose, stamp_s: float) -> "Sighting":
        ray = mission_from_camera.rotation @ camera.rays(np.array([box.x0 + box.x1, box.y0 + box.y1]) / 2)
        width_rad = (box.x1 - box.x0) / camera.fx
        return cls(stamp_s, mission_from_camera.translation, ray / np.linalg.norm(ray), width_rad, box.score)

    def may_follow(self, earlier: "Sighting") -> bool:
        reach_rad = self.width_rad + _TURN_RADPS * (self.stamp_s - earlier.stamp_s)
        alike = abs(math.log(self.width_rad / earlier.width_rad)) < math.log(_GROWTH)
        return alike and math.dist(self.direction, earlier.direction) < reach_rad

    def shows_the_place_of(self, earlier: "Sighting") -> bool:
        return len(self._spans_m(earlier, max(_SAME_RAD, self.width_rad / 2))) > 0

    def least_span_m(self, earlier: "Sighting") -> float:
        """Anything smaller would be nearer, and would have shifted more as the camera moved. 0 if nothing fits."""
        spans_m = self._spans_m(earlier, max(_SAME_RAD, self.width_rad / 2) / 2)
        return float(spans_m.min()) if len(spans_m) else 0.0

    def _spans_m(self, earlier: "Sighting", within_rad: float) -> Floats:
        """The sizes of a thing, standing still, that would look as it did then and as it does now."""
        to_it_m = earlier.eye_m + np.outer(_SPANS_M / earlier.width_rad, earlier.direction) - self.eye_m
        ranges_m = np.linalg.norm(to_it_m, axis=1).clip(1e-6)
        off_rad = np.linalg.norm(to_it_m / ranges_m[:, None] - self.direction, axis=1)
        growth = np.abs(np.log(_SPANS_M / ranges_m / self.width_rad))
        return _SPANS_M[(off_rad < within_rad) & (growth < math.log(_SAME_GROWTH))]


@dataclass
class _Track:
    first: Sighting
    last: Sighting
    scores: list[float]  # Of its last looks: 0 for one that missed it.
    confirmed: bool = False

    def note(self, found: Sighting | None) -> None:
        self.last, self.scores = found or self.last, [*self.scores, found.score if found else 0.0][-_LOOKS:]
        if len(seen := [score for score in self.scores if score]) >= _CONFIRMING:
            self.confirmed |= bool(np.mean(seen) >= np.interp(self.last.width_rad, *_CONVINCING))


@dataclass
class _Spot:
    first: Sighting
    last_s: float
    stayed_s: float = 0.0
    # Each less the looks that left it open, so that one stray box decides nothing.
    too_wide_looks: int = 0
    passable_looks: int = 0

    def note(self, sighting: Sighting) -> None:
        if (gap_s := sighting.stamp_s - self.last_s) <= _LONGEST_GAP_S:
            self.stayed_s += gap_s
        self.last_s = sighting.stamp_s
        span_m = sighting.least_span_m(self.first)
        self.too_wide_looks = max(self.too_wide_looks + (1 if span_m > WIDEST_DRONE_M else -1), 0)
        self.passable_looks = max(self.passable_looks + (1 if span_m > PASSABLE_M * sighting.width_rad else -1), 0)

    def may_be_passed(self, width_rad: float) -> bool:
        return self.is_far or (self.is_scenery and (width_rad < CLOSE_RAD or self.passable_looks >= _CONFIRMING))

    @property
    def is_far(self) -> bool:
        return self.stayed_s >= FAR_AFTER_S and self.too_wide_looks >= _CONFIRMING

    @property
    def is_scenery(self) -> bool:
        return self.is_far or self.stayed_s >= FIXED_AFTER_S


@dataclass(frozen=True)
class Verdict:
    near: bool
    fixed: bool  # Something in view looks like a drone, but has stayed put for too long to wait for.


class Sightings:
    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._spots: list[_Spot] = []

    def judge(self, sightings: Sequence[Sighting]) -> Verdict:
        """Takes all of one picture's, or none."""
        near = [track for track in self._confirmed(sightings) if track.last.width_rad >= NEAR_RAD]
        fixed = [self._spot_of(track).may_be_passed(track.last.width_rad) for track in near]
        return Verdict(near=not all(fixed), fixed=any(fixed))

    def _confirmed(self, sightings: Sequence[Sighting]) -> list[_Track]:
        new = list(sightings)
        for track in self._tracks:
            found = next((each for each in new if each.may_follow(track.last)), None)
            track.note(found)
            if found:
                new.remove(found)
        self._tracks = [track for track in self._tracks if any(track.scores)]
        self._tracks += [_Track(each, each, [each.score]) for each in new]
        return [track for track in self._tracks if track.confirmed and track.scores[-1]]

    def _spot_of(self, track: _Track) -> _Spot:
        sighting = track.last
        matching = (spot for spot in self._spots if sighting.shows_the_place_of(spot.first))
        if (spot := max(matching, key=lambda spot: spot.stayed_s, default=None)) is None:
            # The way flown before the alarm gives most of the parallax, as the drone then stops.
            spot = _Spot(track.first if sighting.shows_the_place_of(track.first) else sighting, sighting.stamp_s)
            newest_first = sorted(self._spots, key=lambda spot: (not spot.is_scenery, -spot.last_s))
            self._spots = [*newest_first[: _MOST_SPOTS - 1], spot]
        spot.note(sighting)
        return spot
