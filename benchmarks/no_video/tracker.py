"""A stand-in for the tracker: the true poses, late, noisy and a little out of scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.geometry.pose import Pose, Similarity, camera_yaw_rad, wrap_rad
from app.messages import MappingStarted, Message, PoseEstimate, VideoPacket
from app.sim.shot import Flaw
from app.sim.truth import TruePicture, Truth
from app.sim.unit import random_stream

_KEYFRAME_MOVE_M, _KEYFRAME_TURN_RAD = 0.37, math.radians(20)
_OPENING_KEYFRAME_MOVE_M = 0.2
_SCALING_CLIMB_M, _SCALING_S = 0.6, 1.0
_NOISE_M = 0.012
# From when the scale is known: the time of each correction, and the largest errors of scale and lag that it leaves.
_FITS = ((0.0, 0.03, 0.2), (15.0, 0.02, 0.08), (60.0, 0.012, 0.05))
_TURN_ERROR_RAD = math.radians(0.4)
_USELESS = Flaw.DAMAGED | Flaw.DARK | Flaw.GLARED  # A frozen or askew picture is tracked, and gives the pose it shows.
_LONGEST_GAP_S, _LONGEST_JUMP_M = 0.7, 0.6
_FASTEST_TURN_RAD_S = math.radians(110)
_UNSCALED_TURN_RAD, _UNSCALED_MOVE_M = math.radians(50), 0.4
_KNOWN_WITHIN_M, _KNOWN_WITHIN_RAD = 1.3, math.radians(25)
_RECOGNISING_S = 0.5

Place = tuple[float, float, float, float]  # x, y, z and yaw


@dataclass(frozen=True, eq=False)
class TrueKeyframe:
    exposed_s: float
    true_from_camera: Pose


class StandInTracker:
    """Is lost after a gap, a fast turn, or a move after a turn on the spot, until a known place is back in view."""

    def __init__(self, truth: Truth, earlier: "StandInTracker | None" = None) -> None:
        self._truth = truth
        self._rng = random_stream(truth.seed, f"tracker {truth.flight}")
        self.keyframes: list[TrueKeyframe] = list(earlier.keyframes) if earlier else []
        self._places = [_place(keyframe.true_from_camera) for keyframe in self.keyframes]
        self.mission_from_true: Similarity = earlier.mission_from_true if earlier else self._misfit(_FITS[0][1])
        self.correction = 0
        self.has_scale = earlier is not None
        self._fits = list(_FITS[-1:] if earlier else _FITS)
        self._lag_s = truth.unit.video_lag_s + self._rng.uniform(-1, 1) * self._fits.pop(0)[2]
        self._mapping = False
        self._scaled_s = 0.0 if earlier else math.inf
        self._last: tuple[float, Place] | None = None
        self._lost = earlier is not None
        self._next_try_s = 0.0
        self._with_depth: Place | None = None  # Where it last moved with depth in view.

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        news: list[Message] = []
        for message in inbox:
            self._mapping |= isinstance(message, MappingStarted)
            if isinstance(message, VideoPacket):
                picture = self._truth.picture_of(message) if self._mapping else None
                if picture and not picture.flaws & _USELESS and self._track(picture, now_s):
                    news = [self._estimate(picture, message.stamp_s, now_s)]
        return news

    def _track(self, picture: TruePicture, now_s: float) -> bool:
        place = _place(picture.mission_from_camera)
        (last_s, last), self._last = self._last or (picture.exposed_s, place), (picture.exposed_s, place)
        interval_s = abs(picture.exposed_s - last_s)
        gap = interval_s > _LONGEST_GAP_S or math.dist(place[:3], last[:3]) > _LONGEST_JUMP_M
        blurred = abs(wrap_rad(place[3] - last[3])) > _FASTEST_TURN_RAD_S * interval_s
        self._lost |= bool(self._places) and (gap or blurred or self._has_moved_unscaled(place))
        if self._lost and not blurred and now_s >= self._next_try_s:
            self._next_try_s = now_s + _RECOGNISING_S
            if self._recognises(place):
                self._lost, self._with_depth = False, place
        if self._lost:
            return False
        if self._wants_keyframe(place):
            self.keyframes.append(TrueKeyframe(picture.exposed_s, picture.mission_from_camera))
            self._places.append(place)
        if abs(place[2] - self._places[0][2]) > _SCALING_CLIMB_M:
            self._scaled_s = min(self._scaled_s, now_s + _SCALING_S)
        self.has_scale = now_s >= self._scaled_s
        return self.has_scale

    def _has_moved_unscaled(self, place: Place) -> bool:
        since = self._with_depth = self._with_depth or place
        if math.dist(place[:3], since[:3]) < _UNSCALED_MOVE_M:
            return False
        self._with_depth = place
        return abs(wrap_rad(place[3] - since[3])) > _UNSCALED_TURN_RAD and not self._recognises(place, but_last=4)

    def _recognises(self, place: Place, but_last: int = 0) -> bool:
        return any(
            math.dist(place[:3], known[:3]) < _KNOWN_WITHIN_M and abs(wrap_rad(place[3] - known[3])) < _KNOWN_WITHIN_RAD
            for known in self._places[: len(self._places) - but_last]
        )

    def _wants_keyframe(self, place: Place) -> bool:
        if not self._places:
            return True
        last = self._places[-1]
        move_m = _KEYFRAME_MOVE_M if self.has_scale else _OPENING_KEYFRAME_MOVE_M
        return math.dist(place[:3], last[:3]) > move_m or abs(wrap_rad(place[3] - last[3])) > _KEYFRAME_TURN_RAD

    def _estimate(self, picture: TruePicture, received_s: float, now_s: float) -> PoseEstimate:
        if self._fits and now_s - self._scaled_s > self._fits[0][0]:
            _, scale_error, lag_error_s = self._fits.pop(0)
            self.mission_from_true, self.correction = self._misfit(scale_error), self.correction + 1
            self._lag_s = self._truth.unit.video_lag_s + self._rng.uniform(-lag_error_s, lag_error_s)
        pose = self.mission_from_true.move(picture.mission_from_camera)
        noisy = Pose(pose.rotation, pose.translation + self._rng.normal(0, _NOISE_M, 3))
        return PoseEstimate(received_s - self._lag_s, received_s, noisy, self.correction)

    def _misfit(self, scale_error: float) -> Similarity:
        turn = Pose.from_turn(self._rng.uniform(-_TURN_ERROR_RAD, _TURN_ERROR_RAD, 3), np.zeros(3))
        return Similarity(1 + self._rng.uniform(-scale_error, scale_error), turn.rotation, np.zeros(3))


def _place(true_from_camera: Pose) -> Place:
    x_m, y_m, z_m = true_from_camera.translation.tolist()
    return x_m, y_m, z_m, camera_yaw_rad(true_from_camera)
