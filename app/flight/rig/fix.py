"""Where a rig is, by its receiver, and what its two LiDARs say of the room above and below."""

import math

import numpy as np

from app.messages import RigReading

_FRESH_S = 0.8  # Three readings. Nothing moves on an older one.
_STEP_M, _SLOPE, _MOST_RISE_M = 0.25, 0.07, 1.0  # What ground may rise by: at once, and for each metre not in view.
_STEEPEST = 0.2  # A slanted ray that meets a wall must not lead the ground up it.
_SURELY_SEEN_M = 1.6  # The lower LiDAR cannot miss what is this near.
_LIDAR_FAULTS = 8  # In a row.
_STUCK_S = 5.0
_NO_FIX = "The position fix is stuck. Restart the rig under open sky"
_NO_LIDARS = "The LiDARs are off or stuck, so the drone cannot tell what is above and below it. Restart the rig"


class Ground:
    """Tells the ground from what stands on it: ground rises gently, and a roof comes as a step."""

    def __init__(self) -> None:
        self.level_m = 0.0
        self._place_m, self._floor_m = (0.0, 0.0), 0.0
        self._unseen_m = 0.0  # Flown since the ground was last seen, over which it may have risen.
        self._covered_m = 0.0  # Flown over the present thing. It counts as unseen once the drone has left that.
        self.is_below: bool | None = True  # False over anything else, and None when nothing is within range.

    def note(self, position_m: tuple[float, float, float], range_down_m: float | None) -> None:
        moved_m, self._place_m = math.dist(position_m[:2], self._place_m), position_m[:2]
        if range_down_m is None:
            self.is_below, self._unseen_m = None, self._unseen_m + moved_m
            return
        last_m, self._floor_m = self._floor_m, position_m[2] - range_down_m
        if self._floor_m < last_m - _STEP_M:
            self._unseen_m, self._covered_m = self._unseen_m + self._covered_m, 0.0
        rise_m, slack_m = self._floor_m - self.level_m, min(_STEP_M + _SLOPE * self._unseen_m, _MOST_RISE_M)
        self.is_below = rise_m <= slack_m
        if not self.is_below:
            self._covered_m += moved_m
            return
        most_m = (_STEEPEST if rise_m > -slack_m else _SLOPE) * (moved_m + self._unseen_m)  # A ditch is no new level.
        self.level_m += min(max(rise_m, -most_m), most_m)
        self._unseen_m = self._covered_m = 0.0


class RigFix:
    """A live sensor has noise, so one that repeats itself exactly is stuck."""

    def __init__(self, first: RigReading) -> None:
        self.ground = Ground()
        self._last, self._fixed_s, self._lidar_faults = first, first.sensed_s, 0
        self.pose_age_s = 0.0
        self.position_m, self.yaw_rad = np.array(first.position_m), first.yaw_rad
        self.above_m, self.below_m = first.range_up_m or math.inf, first.range_down_m or math.inf

    def hear(self, reading: RigReading, far_range_m: float | None) -> None:
        """`far_range_m` is the airframe's own, which reaches further than the LiDAR but has one ray."""
        if reading.sensed_s <= self._last.sensed_s:
            return
        last, self._last = self._last, reading
        ranges_m = reading.range_up_m, reading.range_down_m
        is_stuck = any(ranges_m) and ranges_m == (last.range_up_m, last.range_down_m)
        is_off = reading.range_down_m is None and far_range_m is not None and far_range_m < _SURELY_SEEN_M
        self._lidar_faults = self._lidar_faults + 1 if is_stuck or is_off else 0
        up_m, down_m = (None, far_range_m) if self._lidar_faults else ranges_m
        self.above_m, self.below_m = (math.inf if each_m is None else each_m for each_m in (up_m, down_m))
        if (reading.position_m, reading.yaw_rad) != (last.position_m, last.yaw_rad):
            self._fixed_s, self.position_m, self.yaw_rad = (
                reading.sensed_s,
                np.array(reading.position_m),
                reading.yaw_rad,
            )
            self.ground.note(reading.position_m, far_range_m if down_m is None else down_m)

    def advance(self, now_s: float) -> None:
        self.pose_age_s = now_s - self._fixed_s

    @property
    def is_fresh(self) -> bool:
        return self.pose_age_s <= _FRESH_S

    @property
    def doubts_lidars(self) -> bool:
        return self._lidar_faults > 0

    @property
    def failure(self) -> str | None:
        if self._last.sensed_s - self._fixed_s > _STUCK_S:
            return _NO_FIX
        return _NO_LIDARS if self._lidar_faults >= _LIDAR_FAULTS else None
