"""A four-cell battery that lasts 20 minutes in a hover."""

from app.sim.body.airframe import Airframe
from app.sim.body.motion import TICK_S
from app.sim.faults.schedule import Schedule
from app.sim.mavlink.stacks import BATTERY_MAH

_HOVER_A, _IDLING_A, _AT_REST_A = 15.0, 2.0, 0.4
_A_PER_MPS_SQUARED, _A_PER_MPS_UP = 0.025, 1.5
_PCT_PER_AMPERE_SECOND = 100 / (3.6 * BATTERY_MAH)
_SAG_PCT_PER_S = 1.0
_EMPTY_V, _FULL_V, _RESISTANCE_OHM = 14.0, 16.8, 0.03


class Battery:
    def __init__(self, airframe: Airframe, charge_pct: float, faults: Schedule) -> None:
        self._airframe, self._faults = airframe, faults
        self.charge_pct = self.shown_pct = charge_pct
        self.current_a = _AT_REST_A

    @property
    def voltage_v(self) -> float:
        return _EMPTY_V + (_FULL_V - _EMPTY_V) * self.charge_pct / 100 - _RESISTANCE_OHM * self.current_a

    def drain(self, is_armed: bool, ticks: int) -> None:
        airframe = self._airframe
        if airframe.motors_on:
            airspeed_mps = abs(airframe.level.rate - airframe.air.wind_mps)
            self.current_a = _HOVER_A + _A_PER_MPS_SQUARED * airspeed_mps**2 + _A_PER_MPS_UP * max(airframe.up.rate, -1)
        else:
            self.current_a = _IDLING_A if is_armed else _AT_REST_A
        pct_per_s = _PCT_PER_AMPERE_SECOND * self.current_a + _SAG_PCT_PER_S * ("battery-sag" in self._faults)
        self.charge_pct = max(self.charge_pct - pct_per_s * ticks * TICK_S, 0.0)
        if "battery-stuck" not in self._faults:
            self.shown_pct = self.charge_pct
