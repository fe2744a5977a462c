"""A Tello's state lines as `Telemetry`, and the judgement of whether it flies."""

import math
import re
from dataclasses import dataclass, fields

from app.messages import Telemetry

_FIELD = re.compile(rb"(?<![a-z])([a-z]+):(-?\d{1,6}(?:\.\d+)?);")  # The semicolon shows that it was not cut short.
_TOO_CLOSE_CM = 10
_NEAREST_RANGE_CM, _FURTHEST_RANGE_CM = 30, 1000  # Outside these, `tof` is a code or unreliable.
_CLEAR_OF_GROUND_CM = 45  # Some units read 33 on the floor.
_TOUCHDOWN_S = 1.0
_MOTOR_TICK_S = 1.8  # The motor clock counts whole seconds, and lines may be 0.4 s apart.
_FROZEN_S = 1.2
_STILL_S = 0.3


@dataclass(frozen=True)
class StateLine:
    """The fields that we use, under the SDK's names and in its units."""

    pitch: float
    roll: float
    yaw: float
    vgx: float
    vgy: float
    vgz: float
    temph: float
    tof: float
    h: float
    bat: float
    time: float


def parse_state(data: bytes) -> StateLine | None:
    """None for anything but a whole, plausible line."""
    values = {key.decode(): float(value) for key, value in _FIELD.findall(data)}
    try:
        line = StateLine(*(values[field.name] for field in fields(StateLine)))
    except KeyError:
        return None
    return line if 0 <= line.bat <= 100 and max(abs(line.pitch), abs(line.roll), abs(line.yaw)) <= 360 else None


class StateReader:
    """Judges flight by the motor clock and the downward range. `h` drifts by most of a metre, so it cannot."""

    def __init__(self) -> None:
        self.newest: Telemetry | None = None
        self.last_airborne_s = -math.inf
        self._previous: StateLine | None = None
        self._previous_data = b""
        self._changed_s = -math.inf
        self._motor_ticked_s: float | None = None
        self._off_floor_s = -math.inf
        self.moved_s = -math.inf

    @property
    def airborne(self) -> bool:
        return self.newest is not None and self.newest.airborne

    @property
    def motors_have_run(self) -> bool:
        return self._motor_ticked_s is not None

    @property
    def still(self) -> bool:
        return self.newest is not None and self.newest.stamp_s - self.moved_s >= _STILL_S

    def age_s(self, now_s: float) -> float:
        return now_s - self.newest.stamp_s if self.newest else math.inf

    def read(self, data: bytes, stamp_s: float) -> Telemetry | None:
        line = parse_state(data)
        if line is None or self._is_frozen(data, line, stamp_s):
            return None
        self._note_changes(self._previous or line, line, stamp_s)
        self._previous = line
        airborne = self._judge_airborne(line, stamp_s)
        if airborne:
            self.last_airborne_s = stamp_s
        has_range = airborne and _NEAREST_RANGE_CM <= line.tof <= _FURTHEST_RANGE_CM
        self.newest = Telemetry(
            stamp_s=stamp_s,
            yaw_rad=-math.radians(line.yaw),
            pitch_rad=math.radians(line.pitch),
            roll_rad=math.radians(line.roll),
            velocity_mps=(line.vgx / 10, -line.vgy / 10, -line.vgz / 10),
            range_down_m=line.tof / 100 if has_range else None,
            height_m=line.h / 100,
            battery_pct=line.bat,
            temperature_c=line.temph,
            airborne=airborne,
        )
        return self.newest

    def _is_frozen(self, data: bytes, line: StateLine, stamp_s: float) -> bool:
        """One line repeated aloft is old news, and its stopped clock must not pass for a landing."""
        if data != self._previous_data:
            self._previous_data, self._changed_s = data, stamp_s
        aloft = self.airborne and self.motors_have_run and line.tof >= _CLEAR_OF_GROUND_CM
        return aloft and stamp_s - self._changed_s > _FROZEN_S

    def _note_changes(self, previous: StateLine, line: StateLine, stamp_s: float) -> None:
        if line.time > previous.time:
            self._motor_ticked_s = stamp_s
        if line.tof > _TOO_CLOSE_CM or line.h > _NEAREST_RANGE_CM:
            self._off_floor_s = stamp_s
        turned_deg = abs(math.remainder(line.yaw - previous.yaw, 360))
        if math.hypot(line.vgx, line.vgy) > 1 or abs(line.vgz) > 2 or turned_deg > 1:
            self.moved_s = stamp_s

    def _judge_airborne(self, line: StateLine, stamp_s: float) -> bool:
        if stamp_s - self._off_floor_s >= _TOUCHDOWN_S:
            return False
        if self._motor_ticked_s is not None:
            return stamp_s - self._motor_ticked_s < _MOTOR_TICK_S
        if line.tof > _FURTHEST_RANGE_CM:
            return self.airborne
        return line.tof >= _CLEAR_OF_GROUND_CM
