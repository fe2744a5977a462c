"""What a Tello believes about itself: battery, heat and sensor readings, with their biases and coarse steps."""

import cmath
import math

import numpy as np

from app.sim.body.airframe import GRAVITY_MPS2, Airframe, Phase
from app.sim.body.motion import TICK_S
from app.sim.faults.misreadings import NO_RANGE_CM, Misreadings, Readings
from app.sim.faults.schedule import Schedule
from app.sim.options import Model, SimOptions
from app.sim.scenes.scene import Scene
from app.sim.unit import Unit, quick_stream

NO_FORWARD_RANGE_MM = 8190
_DRAIN_ALOFT_PCT_PER_S = 14 / 60
_DRAIN_IDLE_PCT_PER_S = 1.5 / 60
_HEATING_IDLE_C_PER_S = 11 / 60
_START_C, _HOT_START_C, _ALOFT_C, _CUT_OFF_C = 48.0, 88.0, 70.0, 92.0
_COOLING_LAG_S = 90.0
_FORWARD_REFRESH_S, _FORWARD_REACH_M = 0.2, 1.2
_NO_PAD = {
    Model.TELLO: "",
    Model.EDU: "mid:-1;x:0;y:0;z:0;mpry:0,0,0;",
    Model.TT: "mid:-1;x:-100;y:-100;z:-100;mpry:0,0,0;",
}
_NOT_LOOKING = "mid:-2;x:-200;y:-200;z:-200;mpry:0,0,0;"
_STATE = (
    "pitch:%(pitch)d;roll:%(roll)d;yaw:%(yaw)d;vgx:%(vgx)d;vgy:%(vgy)d;vgz:%(vgz)d;templ:%(templ)d;temph:%(temph)d;"
    "tof:%(tof)d;h:%(h)d;bat:%(bat)d;baro:%(baro).2f;time:%(time)d;agx:%(agx).2f;agy:%(agy).2f;agz:%(agz).2f;\r\n"
)


class Instruments:
    def __init__(
        self, airframe: Airframe, unit: Unit, scene: Scene, options: SimOptions, faults: Schedule, seed: int
    ) -> None:
        self._airframe, self._unit, self._scene, self._model = airframe, unit, scene, options.model
        self._errors = Misreadings(faults)
        self._chance = quick_stream(seed, "instruments")
        self._temperature_c = _HOT_START_C if options.has("hot-start") else _START_C
        self._heating_c_per_s = 0.0 if options.has("fan") else _HEATING_IDLE_C_PER_S
        self._motor_s = 0.0
        self._start_z_m = float(scene.ground_m(airframe.position_m))
        self._forward_mm, self._forward_read_s = 0, -math.inf
        self.battery_pct = options.charge_pct
        self.looking_for_pads = options.model is Model.EDU

    @property
    def switched_off(self) -> bool:
        return self._temperature_c >= _CUT_OFF_C or self.battery_pct <= 0

    def tick(self) -> None:
        if self._airframe.motors_on:
            self._motor_s += TICK_S
            self.battery_pct -= _DRAIN_ALOFT_PCT_PER_S * TICK_S
            self._temperature_c += (_ALOFT_C - self._temperature_c) * TICK_S / _COOLING_LAG_S
        else:
            self.battery_pct -= _DRAIN_IDLE_PCT_PER_S * TICK_S
            self._temperature_c += self._heating_c_per_s * TICK_S

    def state_line(self) -> str:
        pads = _NOT_LOOKING if self._model is Model.TT else ""
        return (_NO_PAD[self._model] if self.looking_for_pads else pads) + _STATE % self.readings()

    def readings(self) -> Readings:
        """The state string's fields, in its units."""
        airframe, temperature_c = self._airframe, int(self._temperature_c)
        readings: Readings = {"templ": temperature_c - 2, "temph": temperature_c, "time": int(self._motor_s)}
        readings["bat"] = math.ceil(self.battery_pct)
        readings["pitch"] = round(-math.degrees(airframe.lean_rad.real))
        readings["roll"] = round(-math.degrees(airframe.lean_rad.imag))
        return self._errors.spoil(readings | self._odometry() | self._heights() | self._forces_mg())

    def forward_range_mm(self) -> int:
        airframe = self._airframe
        if airframe.time_s - self._forward_read_s >= _FORWARD_REFRESH_S - 1e-6:
            ahead = np.array([math.cos(airframe.yaw.place), math.sin(airframe.yaw.place), 0.0])
            range_m = self._scene.range_m(airframe.position_m, ahead, _FORWARD_REACH_M)
            self._forward_mm, self._forward_read_s = NO_FORWARD_RANGE_MM, airframe.time_s
            if range_m is not None:
                self._forward_mm = max(round(self._chance.gauss(1000 * range_m, max(3, 8 * range_m**2))), 0)
        return self._forward_mm

    def _odometry(self) -> Readings:
        """In the power-on frame: x along yaw 0, y along yaw +90, z down."""
        airframe, noise = self._airframe, self._chance.gauss
        zero_deg = self._unit.yaw_at_start_deg + self._errors.yaw_error_deg()
        yaw_deg = (round(zero_deg - math.degrees(airframe.yaw.place)) + 180) % 360 - 180
        gain = 10 * self._errors.odometry_gain(self._unit.odometry_gain)
        seen_mps = airframe.level.rate - airframe.freedom * airframe.air.unseen_mps
        level = gain * seen_mps.conjugate() * cmath.rect(1, math.radians(zero_deg))
        exact = {"vgx": level.real, "vgy": level.imag, "vgz": -gain * airframe.up.rate}
        return {"yaw": max(yaw_deg, -179), **{key: int(noise(speed, 0.15)) for key, speed in exact.items()}}

    def _heights(self) -> Readings:
        airframe, unit, noise, gain = self._airframe, self._unit, self._chance.gauss, self._errors.height_gain()
        aloft, z_m = airframe.phase is not Phase.GROUNDED, airframe.up.place
        above_floor_m = z_m - self._scene.floor_m(airframe.position_m)
        range_m = gain * unit.range_gain * (above_floor_m - self._scene.grass_m * self._chance.uniform(0.1, 1.0))
        range_cm = round(100 * noise(range_m, 0.005 + 0.004 * abs(range_m)))
        return {
            "tof": NO_RANGE_CM if range_cm > 1000 else max(range_cm, 10),
            "h": 10 * round((gain * (z_m - self._start_z_m) + unit.height_bias_m) * 10) * aloft,
            "baro": noise(unit.baro_offset_m + z_m, 0.1) - aloft * self._errors.baro_dip_m(above_floor_m),
        }

    def _forces_mg(self) -> Readings:
        """Thrust is along the body's z, so drag is all that the other two axes feel."""
        phase, noise = self._airframe.phase, self._chance.gauss
        drag_mg, shake_mg = 1000 * self._airframe.drag_mps2 / GRAVITY_MPS2, 3 if phase is Phase.GROUNDED else 25
        exact = {"agx": -drag_mg.real, "agy": drag_mg.imag, "agz": 0 if phase is Phase.FALLING else -1000}
        return {key: round(noise(force_mg, shake_mg)) for key, force_mg in exact.items()}
