"""Other people's drones, as the faults `crossing-drone` and `hovering-drone` send them. They dodge nothing."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import Pose, wrap_rad
from app.sim.body.motion import TICK_S
from app.sim.faults.catalogue import Fault
from app.sim.scenes.quadcopters import multicopter
from app.sim.scenes.scene import Scene
from app.sim.shot import OtherDrone
from app.sim.unit import random_stream

CROSSING, HOVERING = "crossing-drone", "hovering-drone"
_FIRST_DESIGN = 1_000_000  # Far above those that the detector is trained and chosen on.
_LEAST_SPAN_M = 0.4  # A smaller one spans too few pixels until it is too late to dodge.
_STEADY_TICKS, _TRY_EVERY_TICKS = round(1.6 / TICK_S), round(0.2 / TICK_S)
_UNDER_WAY_MPS, _STEADY_WITHIN, _ALOFT_M = 0.2, 0.25, 0.6
_IN_VIEW_RAD = math.radians(15)  # To either side of one camera's heading.
_MEETING_S, _FROM_M, _MISS_M = 6.0, 9.0, 0.06
_ABEAM_RAD, _LEAST_CROSSING_RAD = (math.radians(30), math.radians(60)), math.radians(20)
_AHEAD_M, _AHEAD_S, _ARRIVING_S, _STAY_S = 2.5, 2.5, 1.5, 12.0
_ELBOW_ROOM_M = 0.6
_LEAN_RAD_PER_MPS, _BOB_M, _BOB_RADPS = 0.06, 0.02, 2.1
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class _Visit:
    design: int
    times_s: Floats
    places_m: Floats  # It flies straight from each to the next, and is gone after the last.
    yaw_rad: float

    def at(self, time_s: float) -> OtherDrone:
        place_m, later_m = np.transpose([np.interp([time_s, time_s + 1], self.times_s, x) for x in self.places_m.T])
        lean = Pose.from_turn(
            _LEAN_RAD_PER_MPS * np.cross(_UP, later_m - place_m), place_m + _BOB_M * math.sin(_BOB_RADPS * time_s) * _UP
        )
        return OtherDrone(self.design, lean @ Pose.from_turn(self.yaw_rad * _UP, np.zeros(3)))


class OtherDrones:
    """Each fault sends one, as soon after its start as our drone flies straight and steadily with room ahead."""

    def __init__(self, faults: Iterable[Fault], scene: Scene, seed: int, *, sees_all_round: bool) -> None:
        self._waiting = [fault for fault in faults if fault.name in (CROSSING, HOVERING)]
        self._scene, self._sees_all_round = scene, sees_all_round
        self._rng = random_stream(seed, "other drones")
        self._trail_m: deque[Floats] = deque(maxlen=_STEADY_TICKS + 1)
        self._visits: list[_Visit] = []
        self._ticks = 0
        self.now: tuple[OtherDrone, ...] = ()
        self.least_gap_m: float | None = None  # From our drone's centre to another's hull. None until one has come.

    def tick(self, flown_s: float, position_m: tuple[float, float, float], yaw_rad: float) -> None:
        """Call it at every tick from lift-off, from which `flown_s` counts."""
        if not (self._waiting or self._visits):
            return
        self._ticks += 1
        self._trail_m.append(np.array(position_m))
        due = next((fault for fault in self._waiting if fault.start_s <= flown_s), None)
        if due and self._ticks % _TRY_EVERY_TICKS == 0 and (visit := self._send(due, flown_s, yaw_rad)):
            self._waiting.remove(due)
            self._visits.append(visit)
        self._visits = [visit for visit in self._visits if flown_s < visit.times_s[-1]]
        self.now = tuple(visit.at(flown_s) for visit in self._visits)
        for other in self.now:
            gap_m = _gap_m(other, self._trail_m[-1])
            self.least_gap_m = gap_m if self.least_gap_m is None else min(self.least_gap_m, gap_m)

    def _send(self, fault: Fault, flown_s: float, yaw_rad: float) -> _Visit | None:
        if (velocity_mps := self._steady_velocity_mps()) is None:
            return None
        if fault.name == CROSSING:
            way = self._crossing(velocity_mps, yaw_rad)
        else:
            way = self._hovering(velocity_mps, yaw_rad, _STAY_S if math.isinf(fault.duration_s) else fault.duration_s)
        if way is None:
            return None
        times_s, places_m = map(np.array, zip(*way, strict=True))
        designs = count(_FIRST_DESIGN + int(self._rng.integers(_FIRST_DESIGN)))
        design = next(each for each in designs if 2 * multicopter(each).hull_m[0] >= _LEAST_SPAN_M)
        return _Visit(design, flown_s + times_s, places_m, self._rng.uniform(0, math.tau))

    def _steady_velocity_mps(self) -> Floats | None:
        trail_m = self._trail_m
        if len(trail_m) <= _STEADY_TICKS or trail_m[-1][2] - self._scene.ground_m(trail_m[-1]) < _ALOFT_M:
            return None
        marks_m = [trail_m[0], trail_m[_STEADY_TICKS // 2], trail_m[-1]]
        before_mps, now_mps = np.diff(marks_m, axis=0) / (_STEADY_TICKS // 2 * TICK_S)
        speed_mps = math.hypot(*now_mps[:2])
        is_steady = max(math.dist(before_mps, now_mps), abs(now_mps[2])) < _STEADY_WITHIN * speed_mps
        return now_mps * (1, 1, 0) if is_steady and speed_mps > _UNDER_WAY_MPS else None

    def _crossing(self, velocity_mps: Floats, yaw_rad: float) -> list[tuple[float, Floats]] | None:
        """On a constant bearing, so it stays in view until the two meet. It then flies on, and climbs away."""
        here_m, course_rad, side = self._trail_m[-1], _bearing_rad(velocity_mps), self._rng.choice([1, -1])
        abeam_rad = course_rad + side * self._rng.uniform(*_ABEAM_RAD)
        bearing_rad = abeam_rad if self._sees_all_round else yaw_rad + side * _IN_VIEW_RAD
        start_m = here_m + _FROM_M * _towards(bearing_rad)
        meeting_m = here_m + _MEETING_S * velocity_mps + self._rng.uniform(-_MISS_M, _MISS_M, 3)
        its_mps = (meeting_m - start_m) / _MEETING_S
        crosses = abs(math.sin(_bearing_rad(its_mps) - course_rad)) > math.sin(_LEAST_CROSSING_RAD)
        legs_m = (here_m, meeting_m), (here_m, start_m), (start_m, meeting_m)
        if not (crosses and all(self._is_clear(*leg_m) for leg_m in legs_m)):
            return None
        past_m = meeting_m + 2 * its_mps
        return [(0.0, start_m), (_MEETING_S + 2, past_m), (_MEETING_S + 8, past_m + 6 * its_mps + 9 * _UP)]

    def _hovering(self, velocity_mps: Floats, yaw_rad: float, stay_s: float) -> list[tuple[float, Floats]] | None:
        """It comes down ahead, as near to our course as a camera sees, and leaves upwards and away."""
        off_rad = wrap_rad(_bearing_rad(velocity_mps) - yaw_rad)
        away = _towards(yaw_rad + (off_rad if self._sees_all_round else np.clip(off_rad, -_IN_VIEW_RAD, _IN_VIEW_RAD)))
        spot_m = self._trail_m[-1] + (_AHEAD_M + _AHEAD_S * math.hypot(*velocity_mps)) * away
        if not self._is_clear(self._trail_m[-1], spot_m):
            return None
        stay = [(_ARRIVING_S, spot_m), (_ARRIVING_S + stay_s, spot_m)]
        return [(0.0, spot_m + 2 * _UP), *stay, (_ARRIVING_S + stay_s + 6, spot_m + 4 * away + 9 * _UP)]

    def _is_clear(self, start_m: Floats, end_m: Floats) -> bool:
        length_m = math.dist(start_m, end_m)
        above_ground = all(place_m[2] > self._scene.ground_m(place_m) + _ALOFT_M / 2 for place_m in (start_m, end_m))
        direction = (end_m - start_m) / length_m
        return above_ground and self._scene.range_m(start_m, direction, length_m + _ELBOW_ROOM_M) is None


def _gap_m(other: OtherDrone, point_m: Floats) -> float:
    """Its hull is the upright cylinder that holds it."""
    radius_m, bottom_m, top_m = multicopter(other.design).hull_m
    x_m, y_m, z_m = other.mission_from_drone.inverse().apply(point_m).tolist()
    return math.hypot(max(math.hypot(x_m, y_m) - radius_m, 0), max(bottom_m - z_m, z_m - top_m, 0))


def _bearing_rad(vector: Floats) -> float:
    return math.atan2(vector[1], vector[0])


def _towards(bearing_rad: float) -> Floats:
    return np.array([math.cos(bearing_rad), math.sin(bearing_rad), 0.0])
