"""Where the drone is now: the tracker's late pose, carried forward by telemetry's yaw and the commanded moves."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from app.drones.interface import Move
from app.flight.event_handler import turned
from app.geometry.arrays import Floats
from app.geometry.pose import camera_yaw_rad, wrap_rad
from app.messages import PoseEstimate, Telemetry

_LAG_DOUBT_S = 0.4  # How wrong a pose's `filmed_s` may be.
_RAMP_S = 0.6  # A move spends about this long starting, and again stopping.
_STEADY_RAD = math.radians(2.5)
_YAW_GAIN = 0.2
_MEMORY_S = 10.0
_JUDGED_MOVE_M = 0.8  # A shorter move is lost in the pose's own error.


@dataclass(eq=False)
class _Leg:
    start_m: Floats
    offset_m: Floats
    start_s: float
    end_s: float  # Expected, until the drone has answered.
    to_judge: bool = False

    def flown_m(self, time_s: float) -> Floats:
        ramp_s = min(_RAMP_S, (self.end_s - self.start_s) / 3)
        return self.offset_m * np.interp(time_s, [self.start_s + ramp_s, self.end_s - ramp_s], [0, 1])


class Navigator:
    def __init__(self, takeoff: Telemetry) -> None:
        self._telemetry = deque([takeoff])
        self._yaw_offset_rad = -takeoff.yaw_rad
        self._legs: list[_Leg] = []
        self._fix_m: Floats = np.zeros(3)
        self._fix_s = -math.inf
        self._doubt_s = -math.inf  # When a move last ended in an unknown place.
        self._rest_s = -math.inf
        self.located = False
        self.tracked_yaw_rad = 0.0  # The last heading that was both held and tracked.
        self.stray_moves = 0

    @property
    def yaw_rad(self) -> float:
        return wrap_rad(self._telemetry[-1].yaw_rad + self._yaw_offset_rad)

    @property
    def sure(self) -> bool:
        """False from a move that failed or was stopped until a pose shows where it ended."""
        return not self.located or self._fix_s > self._doubt_s + _LAG_DOUBT_S

    @property
    def seen_at_rest(self) -> bool:
        """The position owes nothing to dead reckoning."""
        return self._fix_s > self._rest_s + _LAG_DOUBT_S

    def position_m(self, now_s: float) -> Floats:
        position_m = self._carried_m(now_s)
        if not self.located:
            latest = self._telemetry[-1]
            position_m[2] = latest.height_m if latest.range_down_m is None else latest.range_down_m
        return position_m

    def hear(self, telemetry: Telemetry) -> None:
        self._telemetry.append(telemetry)
        while self._telemetry[0].stamp_s < telemetry.stamp_s - _MEMORY_S:
            self._telemetry.popleft()

    def see(self, pose: PoseEstimate) -> None:
        self._fix_m, self._fix_s = pose.mission_from_camera.translation, pose.filmed_s
        self._correct_yaw(pose)
        self.located = True
        for leg in self._legs:
            if leg.to_judge and pose.filmed_s >= leg.end_s:
                self._judge(leg)
        self._legs = [leg for leg in self._legs if leg.end_s > pose.filmed_s - _MEMORY_S or leg is self._legs[-1]]

    def move_began(self, move: Move, now_s: float) -> None:
        end_s = now_s + 2 * _RAMP_S + math.hypot(*move.offset_m) / move.speed_mps
        self._legs.append(_Leg(self.position_m(now_s), turned(move.offset_m, self.yaw_rad), now_s, end_s))
        self._rest_s = math.inf

    def move_ended(self, now_s: float, *, whole: bool) -> None:
        leg = self._legs[-1]
        if whole:
            leg.to_judge = self.located and math.hypot(*leg.offset_m) >= _JUDGED_MOVE_M
        else:
            leg.offset_m = leg.flown_m(now_s)
            self._doubt_s = now_s
        leg.end_s = self._rest_s = now_s

    def _carried_m(self, time_s: float) -> Floats:
        return sum((leg.flown_m(time_s) - leg.flown_m(self._fix_s) for leg in self._legs), self._fix_m.astype(float))

    def _correct_yaw(self, pose: PoseEstimate) -> None:
        """Only outside turns, where a wrong lag does no harm."""
        yaws_rad = [each.yaw_rad for each in self._telemetry if abs(each.stamp_s - pose.filmed_s) <= _LAG_DOUBT_S]
        if not yaws_rad or any(abs(wrap_rad(yaw_rad - yaws_rad[0])) > _STEADY_RAD for yaw_rad in yaws_rad):
            return
        self.tracked_yaw_rad = camera_yaw_rad(pose.mission_from_camera)
        error_rad = wrap_rad(self.tracked_yaw_rad - yaws_rad[len(yaws_rad) // 2] - self._yaw_offset_rad)
        self._yaw_offset_rad += _YAW_GAIN * error_rad

    def _judge(self, leg: _Leg) -> None:
        """A frozen picture, a wrong scale and a strong wind all give healthy-looking poses that miss the move."""
        miss_m = math.dist(self._carried_m(leg.end_s), leg.start_m + leg.offset_m)
        self.stray_moves = self.stray_moves + 1 if miss_m > 0.3 + 0.4 * math.hypot(*leg.offset_m) else 0
        leg.to_judge = False
