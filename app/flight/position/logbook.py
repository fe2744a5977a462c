"""How the drone has moved by its commands, and by its own telemetry. The camera has no say here."""

from __future__ import annotations

import math
from bisect import bisect
from dataclasses import dataclass

import numpy as np

from app.drones.interface import CENTRED, Move, Sticks, Turn
from app.flight.position.turn_gain import TurnGain
from app.flight.steering.event_handler import RAMP_S, duration_s, turned
from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad
from app.messages import Telemetry

LEVEL_LAG_S, CLIMB_LAG_S, TURN_LAG_S = 1.0, 0.5, 0.3  # How slowly a Tello takes up its sticks.
BRAKING_LAG_S = 0.4  # A command ends the sticks' speed sooner than centring them does.
_LAGS_S = np.array([[LEVEL_LAG_S], [LEVEL_LAG_S], [CLIMB_LAG_S]])
_MEASURED_LAG_S = 0.05
_ODOMETRY_SHARE, _LEAST_REPORTED = 0.75, 0.55  # Of the true distance.
_TELEMETRY_GAP_S, _STUCK_S = 0.5, 1.5
_UNFLOWN_M = 0.15
_RESTING_MPS, _MEASURED_RESTING_MPS = 0.1, 0.2
_WILD_RAD, _FASTEST_TURN_RADPS = math.radians(20), math.radians(70)
_HEADING, _ORDERED_TURN, _REPORTED_TURN, _ORDERED_WAY, _REPORTED_WAY, _UNDER_WAY, _SLIP = range(12, 19)


@dataclass(frozen=True, eq=False)
class Entry:
    """Running totals. The difference of two says what happened between them."""

    totals: Floats

    def __sub__(self, earlier: Entry) -> Entry:
        return Entry(self.totals - earlier.totals)

    @property
    def responses_m(self) -> Floats:
        """4 x 3: where a nominal drone's forward, left and up sticks took it, and its moves."""
        return self.totals[:_HEADING].reshape(4, 3)

    @property
    def heading_rad(self) -> float:
        """As reported while telemetry is believed, and as ordered while not."""
        return float(self.totals[_HEADING])

    @property
    def turns_rad(self) -> tuple[float, float]:
        """Ordered, and reported."""
        return float(self.totals[_ORDERED_TURN]), float(self.totals[_REPORTED_TURN])

    @property
    def ways_m(self) -> tuple[float, float]:
        """Ordered, and reported. Lengths only, since Tellos differ in the signs of their velocities."""
        return float(self.totals[_ORDERED_WAY]), float(self.totals[_REPORTED_WAY])

    @property
    def under_way_s(self) -> float:
        """Time in moves or on the level sticks, when the drone does not hold its place."""
        return float(self.totals[_UNDER_WAY])

    @property
    def slip_m(self) -> float:
        """How far the drone may have gone otherwise than ordered."""
        return float(self.totals[_SLIP])


@dataclass(eq=False)
class _Leg:
    offset_m: Floats
    turn_rad: float
    moving_s: tuple[float, float]
    done: float = 0.0


class Logbook:
    def __init__(self, heading_rad: float, telemetry: Telemetry, now_s: float, *, measured: bool = False) -> None:
        """An autopilot with GPS has `measured` what its commands did, which is better than any model of that."""
        self._measured = measured
        self._totals = np.zeros(_SLIP + 1)
        self._totals[_HEADING] = heading_rad
        self._times_s, self._rows = [now_s], [self._totals.copy()]
        self._telemetry = telemetry
        self._asked = self._held = CENTRED
        self._leg: _Leg | None = None
        self._unreported_rad = self._stick_turn_rad = self._unheard_m = 0.0
        self.rates_mps = np.zeros((3, 3))  # As `responses_m`, for the sticks.
        self.turn_radps = 0.0  # Nominal too.
        self.turn_gain = TurnGain()
        self.yaw_offset_rad = 0.0  # From the heading to the mission's yaw.
        self.rested_s = now_s  # Since when nothing has been ordered to move.

    @property
    def latest(self) -> Entry:
        return Entry(self._rows[-1])

    @property
    def to_go_m(self) -> Floats:
        """What is left of the running move."""
        return self._leg.offset_m * (1 - self._leg.done) if self._leg else np.zeros(3)

    @property
    def range_down_m(self) -> float | None:
        is_fresh = self._times_s[-1] - self._telemetry.stamp_s < _STUCK_S
        return self._telemetry.range_down_m if is_fresh else None

    def at(self, time_s: float) -> Entry:
        after = bisect(self._times_s, time_s)
        if after in (0, len(self._rows)):
            return Entry(self._rows[max(after - 1, 0)])
        share = (time_s - self._times_s[after - 1]) / (self._times_s[after] - self._times_s[after - 1])
        return Entry(self._rows[after - 1] + share * (self._rows[after] - self._rows[after - 1]))

    def around(self, time_s: float, half_s: float) -> Entry:
        return self.at(time_s + half_s) - self.at(time_s - half_s)

    def steer(self, sticks: Sticks) -> None:
        self._asked = sticks

    def begin(self, manoeuvre: Move | Turn, now_s: float) -> None:
        end_s = now_s + duration_s(manoeuvre)
        if isinstance(manoeuvre, Turn):
            self._leg = _Leg(np.zeros(3), manoeuvre.angle_rad, (now_s + 0.15, end_s - 0.15))
        else:
            offset_m = turned(manoeuvre.offset_m, self._totals[_HEADING] + self.yaw_offset_rad)
            self._leg = _Leg(offset_m, 0.0, (now_s + RAMP_S, end_s - RAMP_S))

    def end(self, *, whole: bool, seen_s: float = math.inf) -> bool:
        """False if the drone calls a move done that it cannot have flown. `seen_s` is the time of the last pose."""
        too_soon, leg, self._leg = math.hypot(*self.to_go_m) > _UNFLOWN_M, self._leg, None
        if leg is None or self._measured:
            return True
        length_m = math.hypot(*leg.offset_m)
        reported_m = (self.latest - self.at(leg.moving_s[0] - RAMP_S)).ways_m[1]
        if whole and not too_soon:
            self._fly_leg(leg, 1.0)
        elif leg.done > 0:
            if not whole and length_m > 2 * _UNFLOWN_M and reported_m < 0.1 * length_m and seen_s < leg.moving_s[0]:
                self._fly_leg(leg, 0.0)  # The command was lost, and no camera has put that right.
            self._totals[_SLIP] += min(0.4 + 0.4 * whole, length_m)
        return not (whole and (too_soon or reported_m < _LEAST_REPORTED * length_m - _UNFLOWN_M))

    def advance(self, now_s: float, *, linked: bool, braking: bool) -> None:
        """While nothing is heard from the drone, it is presumed to hear nothing either, and to hold its sticks."""
        step_s = now_s - self._times_s[-1]
        if step_s <= 0:
            return
        ordered_m = self._totals[_ORDERED_WAY]
        self._held = self._asked if linked else self._held
        velocity_mps = self._velocity_mps(now_s)
        stick_m = self._fly_sticks(step_s, braking, velocity_mps)
        if (leg := self._leg) and velocity_mps is not None:
            self._follow_leg(leg, step_s * turned(velocity_mps, self._totals[_HEADING] + self.yaw_offset_rad))
        elif leg and not self._measured:
            start_s, end_s = leg.moving_s
            self._fly_leg(leg, min(max((now_s - start_s) / (end_s - start_s), 0.0), 1.0))
        self._totals[_UNDER_WAY] += step_s * (leg is not None or any(self._held[:2]))
        if not linked:
            self._unheard_m += stick_m
            self._totals[_SLIP] += 0.1 * stick_m
        if now_s - self._telemetry.stamp_s > _TELEMETRY_GAP_S:
            self._totals[_REPORTED_WAY] += _ODOMETRY_SHARE * (self._totals[_ORDERED_WAY] - ordered_m)
        if (leg and leg.done < 1) or stick_m > (_MEASURED_RESTING_MPS if self._measured else _RESTING_MPS) * step_s:
            self.rested_s = now_s
        self._times_s.append(now_s)
        self._rows.append(self._totals.copy())

    def hear(self, telemetry: Telemetry, *, believed: bool) -> bool:
        """False if the drone cannot have turned so, or its readings stand still while it moves."""
        if _readings(telemetry) == _readings(self._telemetry):
            if self.rested_s <= self._telemetry.stamp_s:  # In a calm hover they do stand still, and are fresh.
                self._telemetry = telemetry
            return self.rested_s - self._telemetry.stamp_s < _STUCK_S
        last, self._telemetry = self._telemetry, telemetry
        gap_s, speed_mps = telemetry.stamp_s - last.stamp_s, math.hypot(*telemetry.velocity_mps)
        surprise_rad = wrap_rad(telemetry.yaw_rad - last.yaw_rad - self._unreported_rad)
        possible = abs(surprise_rad) <= _WILD_RAD + _FASTEST_TURN_RADPS * gap_s
        self._totals[_REPORTED_TURN] += surprise_rad
        self._totals[_ORDERED_TURN] += surprise_rad * self._measured
        self._totals[_REPORTED_WAY] += speed_mps * min(gap_s, _TELEMETRY_GAP_S)
        if believed and possible:
            self._totals[_HEADING] += surprise_rad
        if believed and possible and self._leg is None and gap_s < _TELEMETRY_GAP_S:
            self.turn_gain.learn(self._stick_turn_rad, self._unreported_rad + surprise_rad, self.turn_radps)
        if speed_mps < 0.1 and self._unheard_m > 0.3:  # It did hear the sticks being centred, at some time.
            self._totals[_SLIP] += self._unheard_m
            self.rates_mps[:], self.turn_radps = 0.0, 0.0
        self._unreported_rad = self._stick_turn_rad = self._unheard_m = 0.0
        return possible

    def _velocity_mps(self, now_s: float) -> Floats | None:
        """Forward, left and up, if it was measured just now."""
        last = self._telemetry
        is_known = self._measured and now_s - last.stamp_s <= _TELEMETRY_GAP_S
        return turned(last.velocity_mps, -last.yaw_rad) if is_known else None

    def _fly_sticks(self, step_s: float, braking: bool, velocity_mps: Floats | None) -> float:
        forward, left, up, turn = self._held
        lags_s = BRAKING_LAG_S if braking else _LAGS_S
        if velocity_mps is not None:
            (forward, left, up), lags_s = (velocity_mps * (self._leg is None)).tolist(), _MEASURED_LAG_S
        self.turn_radps += (turn - self.turn_radps) * -math.expm1(-step_s / TURN_LAG_S)
        self._stick_turn_rad += self.turn_radps * step_s
        self._turn(self.turn_gain.value * self.turn_radps * step_s)
        yaw_rad = self._totals[_HEADING] + self.yaw_offset_rad
        cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
        wanted_mps = np.array([[cos * forward, sin * forward, 0.0], [-sin * left, cos * left, 0.0], [0.0, 0.0, up]])
        self.rates_mps += (wanted_mps - self.rates_mps) * -np.expm1(-step_s / lags_s)
        self._totals[:9] += self.rates_mps.ravel() * step_s
        way_m = math.hypot(*self.rates_mps.sum(axis=0)) * step_s
        self._totals[_ORDERED_WAY] += way_m
        return way_m

    def _fly_leg(self, leg: _Leg, done: float) -> None:
        share, leg.done = done - leg.done, done
        self._totals[9:12] += share * leg.offset_m
        self._totals[_ORDERED_WAY] += share * math.hypot(*leg.offset_m)
        self._turn(share * leg.turn_rad)

    def _follow_leg(self, leg: _Leg, flown_m: Floats) -> None:
        leg.offset_m = leg.offset_m - flown_m  # So it is all still to go.
        self._totals[9:12] += flown_m
        self._totals[_ORDERED_WAY] += math.hypot(*flown_m)

    def _turn(self, angle_rad: float) -> None:
        self._totals[_HEADING : _REPORTED_TURN + 1] += angle_rad
        self._unreported_rad += angle_rad


def _readings(telemetry: Telemetry) -> tuple[object, ...]:
    return telemetry.yaw_rad, telemetry.pitch_rad, telemetry.roll_rad, telemetry.velocity_mps, telemetry.range_down_m
