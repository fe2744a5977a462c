"""Faults in what the state string says. Each leaves a line that is well formed and plausible."""

import math

from app.sim.faults.schedule import Schedule

NO_RANGE_CM = 6553
Readings = dict[str, float]

_STILL_ALIVE = "time", "baro", "agx", "agy", "agz"  # In stuck telemetry, so that no two lines are the same.
_YAW_DRIFT_DEG_PER_S = 10 / 60
_WRONG_YAW_DEG_PER_S, _WRONG_YAW_MOST_DEG = 3.0, 40.0
_WRONG_HEIGHT_PER_S, _WRONG_HEIGHT_MOST = 0.06, 0.3


class Misreadings:
    def __init__(self, faults: Schedule) -> None:
        self._faults = faults
        self._stuck: Readings | None = None
        self._stuck_battery_pct: float | None = None
        self._drifted_deg = 0.0

    def yaw_error_deg(self) -> float:
        """The velocities are given in the drone's own idea of its frame, so they turn by this too."""
        faults = self._faults
        if (drifting_s := faults.age_s("yaw-drift", faults.now_s)) is not None:
            self._drifted_deg = _YAW_DRIFT_DEG_PER_S * drifting_s
        return self._drifted_deg + min(_WRONG_YAW_DEG_PER_S * self._wrong_s(), _WRONG_YAW_MOST_DEG)

    def height_gain(self) -> float:
        return 1 + min(_WRONG_HEIGHT_PER_S * self._wrong_s(), _WRONG_HEIGHT_MOST)

    def odometry_gain(self, own_gain: float) -> float:
        """Truncation to dm/s takes off a further tenth or so."""
        faults = self._faults
        gain = 0.65 if "odometry-short" in faults else 1.0 if "odometry-long" in faults else own_gain
        return gain / 2 if "telemetry-wrong" in faults else gain

    def baro_dip_m(self, above_floor_m: float) -> float:
        return 3 * math.exp(-((above_floor_m / 0.35) ** 2)) if "baro-dip" in self._faults else 0.0

    def spoil(self, readings: Readings) -> Readings:
        faults = self._faults
        if "range-lost" in faults:
            readings["tof"] = NO_RANGE_CM
        if "height-stuck" in faults:
            readings["h"] = 0
        if "battery-stuck" in faults:
            readings["bat"] = self._stuck_battery_pct = self._stuck_battery_pct or readings["bat"]
        else:
            self._stuck_battery_pct = None
        self._stuck = (self._stuck or readings) if "telemetry-stuck" in faults else None
        return readings if self._stuck is None else self._stuck | {key: readings[key] for key in _STILL_ALIVE}

    def _wrong_s(self) -> float:
        return self._faults.age_s("telemetry-wrong", self._faults.now_s) or 0.0
