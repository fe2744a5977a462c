"""After a turn on the spot has left no known depth in view, a plug-in's scale is a guess until it is borne out."""

import math
from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats, Ints
from app.messages import Keyframe
from app.slam.in_flight.lost_scale import UNSCALED_M, measure_scale
from app.slam.metric.telemetry_log import Signal
from app.slam.plug_in.keyframes import HeldKeyframes

_BACKDROP_M = 15.0  # What is further holds the heading, but not the scale.
_FEWEST_FOR_SCALE, _FEWEST_TIES = 5, 15
_AGREES = 1.15


@dataclass(frozen=True, eq=False)
class _Doubt:
    since: int  # The first keyframe with no depth.
    filmed_s: float
    known_ids: Ints  # The landmarks that had been measured by then.


class ScaleWatch:
    """Unlike our own tracker's, a plug-in's scale cannot be mended in one part of its map, only checked."""

    def __init__(self, held: HeldKeyframes, range_m: Signal) -> None:
        self._held, self._range_m = held, range_m
        self._doubt: _Doubt | None = None

    def update(self, position_m: Floats, filmed_s: float) -> None:
        held = self._held
        if self._doubt and self._is_borne_out(self._doubt, position_m, filmed_s):
            self._doubt = None
        newest = next(reversed(held.by_id))
        if self._doubt is None and len(_near_ids(held.keyframe(newest))) < _FEWEST_FOR_SCALE:
            self._doubt = _Doubt(newest, filmed_s, np.concatenate([_near_ids(each) for each in held.listed()]))

    def allows(self, position_m: Floats) -> bool:
        return self._doubt is None or math.dist(position_m, self._start_m(self._doubt)) <= UNSCALED_M

    def doubted_keyframes(self) -> list[int]:
        """They must not free space, not even once the drone is back where its doubt began."""
        later = self._later(self._doubt) if self._doubt else []
        return [number for number in later if not self.allows(self._held.by_id[number].pose.translation)]

    def _later(self, doubt: _Doubt) -> list[int]:
        numbers = list(self._held.by_id)
        return numbers[numbers.index(doubt.since) :]

    def _start_m(self, doubt: _Doubt) -> Floats:
        return self._held.by_id[doubt.since].pose.translation

    def _is_borne_out(self, doubt: _Doubt, position_m: Floats, filmed_s: float) -> bool:
        """By old landmarks that are back in view, or by the range to the ground."""
        later = map(self._held.keyframe, reversed(self._later(doubt)))
        keyframe = next((each for each in later if len(_near_ids(each)) >= _FEWEST_TIES), None)
        if keyframe is None:
            return False
        if np.isin(keyframe.landmark_ids, doubt.known_ids).sum() >= _FEWEST_TIES:
            return True
        offsets_m = keyframe.mission_from_camera.apply(keyframe.landmarks_camera) - position_m
        ranges_m = self._range_m.at(np.array([filmed_s, doubt.filmed_s]))
        scale = measure_scale(offsets_m, position_m - self._start_m(doubt), *ranges_m)
        return scale is not None and 1 / _AGREES < scale < _AGREES


def _near_ids(keyframe: Keyframe) -> Ints:
    return keyframe.landmark_ids[keyframe.landmarks_camera[:, 2] < _BACKDROP_M]
