"""A network's dense depth for each keyframe of a flight. It is a guess, so it shows only a little to be empty."""

from dataclasses import dataclass, replace
from typing import Protocol

import cv2
import numpy as np

from app.depth.interface import DepthRange, Stereo
from app.depth.live.clear_range import without_specks
from app.depth.live.maps import LiveDepths
from app.geometry.arrays import Floats, Image, Mask
from app.mapping.sight import Guess, Sight
from app.mapping.views import DepthMap, View
from app.messages import Keyframe

_CORRIDOR_DEPTHS = DepthRange(1.2, float("inf"))  # Walls come nearer than a scan's target does.
_FURTHEST_M = 20.0
_STEREO_POINTS = 250
_SHARE = 0.85  # Of the nearest that the network reads round a pixel.
_MEASURED_SHARE = np.float32(0.95)
_REACH_M = 7.0  # The camera looks up so little that headroom is seen only from afar.
_ROUND_SHARE = 0.04  # Of the picture's width.
_WITNESS_PX, _GAP_PX, _STRAY_PX = 41, 15, 4
_FLAT_PX, _FLAT, _WALLS_WITHIN_M = 11, 0.08, 8.5
_BEHIND = np.float32(1.04)  # So that its errors narrow no passage.
_TOO_FAR = 1.15  # Times the measured depth.
_MOST_TOO_FAR = 0.1  # Of the witnesses.


class DenseDepth(Protocol):
    def dense(self, image: Image, pixels: Floats, depths_m: Floats) -> Floats | None: ...


@dataclass(frozen=True, eq=False)
class _Kept:
    scale: float
    maps_m: Floats  # Those of a `Guess`, stacked, as float16.


class GuessedDepths(LiveDepths):
    def __init__(self, stereo: Stereo, network: DenseDepth) -> None:
        super().__init__(stereo, in_flight=True, flight_depths=_CORRIDOR_DEPTHS, may_be_indoors=True)
        self._network = network
        self._guesses: dict[int, _Kept | None] = {}
        self.newest: DepthMap | None = None  # The network's last reading.

    def warm_up(self) -> None:
        super().warm_up()
        pixels = np.random.default_rng(0).uniform(0, 48, (_STEREO_POINTS, 2))
        self._network.dense(np.zeros((48, 64, 3), np.uint8), pixels, np.full(len(pixels), 3.0))

    def sight(self, keyframe_id: int) -> Sight | None:
        sight, measured = super().sight(keyframe_id), self.depth_map(keyframe_id)
        if sight is None or measured is None:
            return sight
        keyframe = self.keyframe(keyframe_id)
        if keyframe_id not in self._guesses:
            self._guesses[keyframe_id] = self._guess(keyframe, measured, sight)
        if (kept := self._guesses[keyframe_id]) is None:
            return sight
        grown = np.float32(keyframe.scale / kept.scale)
        return replace(sight, guess=Guess(*kept.maps_m * grown))

    def _guess(self, keyframe: Keyframe, measured: DepthMap, sight: Sight) -> _Kept | None:
        camera, view = measured.view.camera, self._view(keyframe)
        guess_m = self._network.dense(view.image, *_points(keyframe, measured, view))
        if guess_m is None:
            return None
        guess_m = np.nan_to_num(cv2.resize(guess_m, (camera.width, camera.height)), posinf=0.0).clip(0, _FURTHEST_M)
        self.newest = DepthMap(measured.view, guess_m)
        clear_m = guessed_clear_m(guess_m, measured.depth, self._sights.furthest_m(keyframe))
        wall_m = guessed_wall_m(guess_m, measured.depth, sight.clear_m)
        return _Kept(keyframe.scale, np.array([guess_m, clear_m, wall_m], np.float16))


def guessed_clear_m(guess_m: Floats, measured_m: Floats, furthest_m: Floats) -> Floats:
    """Well short of the guess, as far as what was measured bears it out, and never past what stereo allows."""
    is_measured = measured_m > 0
    witnesses, too_far = _round_about(is_measured), _round_about(is_measured & (guess_m > _TOO_FAR * measured_m))
    borne_out = too_far <= _MOST_TOO_FAR * witnesses + _STRAY_PX
    clear_m = short_of_m(np.where(is_measured, np.minimum(guess_m, measured_m), guess_m))
    return (
        np.minimum(np.minimum(clear_m, _MEASURED_SHARE * _measured_past_m(measured_m)), without_specks(furthest_m))
        * borne_out
    )


def guessed_wall_m(guess_m: Floats, measured_m: Floats, clear_m: Floats) -> Floats:
    """Where the guess is flat and stereo has nothing, but has measured that far and no further, as at a wall's foot."""
    spread_m = cv2.morphologyEx(guess_m, cv2.MORPH_GRADIENT, np.ones((_FLAT_PX, _FLAT_PX), np.uint8))
    has_foot = np.abs(_measured_past_m(measured_m) - guess_m) < (1 - _SHARE) * guess_m
    is_blank = (measured_m == 0) & (clear_m < guess_m)
    return _BEHIND * guess_m * (is_blank & has_foot & (spread_m < _FLAT * guess_m) & (guess_m < _WALLS_WITHIN_M))


def short_of_m(depth_m: Floats) -> Floats:
    window = np.ones((round(_ROUND_SHARE * depth_m.shape[1]) | 1,) * 2, np.uint8)
    return np.minimum(np.float32(_SHARE) * cv2.erode(depth_m, window), _REACH_M)


def _measured_past_m(measured_m: Floats) -> Floats:
    """The furthest that was measured at or below each pixel. Whatever stood nearer would have hidden that."""
    furthest_m = np.maximum.accumulate(cv2.medianBlur(measured_m, 5)[::-1], axis=0)[::-1].copy()
    return np.asarray(cv2.morphologyEx(furthest_m, cv2.MORPH_CLOSE, np.ones((1, _GAP_PX), np.uint8)), np.float32)


def _round_about(mask: Mask) -> Floats:
    window = (_WITNESS_PX, _WITNESS_PX)
    return np.asarray(cv2.boxFilter(mask.astype(np.float32), -1, window, normalize=False), np.float32)


def _points(keyframe: Keyframe, measured: DepthMap, view: View) -> tuple[Floats, Floats]:
    """The landmarks and a few of stereo's points, as pixels of the view and depths. The rest are left as witnesses."""
    stereo_m = measured.points_camera()[measured.depth > 0]
    points_m = np.vstack([keyframe.landmarks_camera, np.random.default_rng(0).permutation(stereo_m)[:_STEREO_POINTS]])
    points_m = points_m[(points_m[:, 2] > 0) & (points_m[:, 2] < _FURTHEST_M)]
    return view.camera.project(points_m), points_m[:, 2]
