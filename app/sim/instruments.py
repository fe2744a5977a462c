"""What a Tello believes about itself: battery, heat and sensor readings, with their biases and coarse steps."""

import math

import numpy as np

from app.sim.airframe import DRAG_PER_S, GRAVITY_MPS2, TICK_S, Airframe, Phase
from app.sim.options import Model, SimOptions
from app.sim.scenes.scene import Scene
from app.sim.unit import Unit, random_stream

_DRAIN_ALOFT_PCT_PER_S = 14 / 60
_DRAIN_IDLE_PCT_PER_S = 1.5 / 60
_HEATING_IDLE_C_PER_S = 11 / 60
_START_C, _ALOFT_C, _CUT_OFF_C = 48.0, 70.0, 92.0
_COOLING_LAG_S = 90.0
_FORWARD_REFRESH_S = 0.2
_NO_PAD = {
    Model.TELLO: "",
    Model.EDU: "mid:-1;x:0;y:0;z:0;mpry:0,0,0;",
    Model.TT: "mid:-1;x:-100;y:-100;z:-100;mpry:0,0,0;",
}
_NOT_LOOKING = "mid:-2;x:-200;y:-200;z:-200;mpry:0,0,0;"


class Instruments:
    def __init__(self, airframe: Airframe, unit: Unit, scene: Scene, options: SimOptions, seed: int) -> None:
        self._airframe, self._unit, self._scene, self._model = airframe, unit, scene, options.model
        self._noise = random_stream(seed, "instruments").normal
        self._temperature_c = _START_C
        self._motor_s = 0.0
        self._forward_mm, self._forward_read_s = 0, -math.inf
        self.battery_pct = options.battery_pct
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
            self._temperature_c += _HEATING_IDLE_C_PER_S * TICK_S

    def state_line(self) -> str:
        pads = _NOT_LOOKING if self._model is Model.TT else ""
        prefix = _NO_PAD[self._model] if self.looking_for_pads else pads
        return prefix + "".join(f"{key}:{value};" for key, value in self.readings().items()) + "\r\n"

    def readings(self) -> dict[str, str]:
        """The state string's fields, in its order and units."""
        airframe, unit = self._airframe, self._unit
        aloft = airframe.phase is not Phase.GROUNDED
        nose_down_deg, left_down_deg = np.degrees(airframe.lean_rad)
        yaw_deg = (round(unit.yaw_at_start_deg - math.degrees(airframe.yaw_rad)) + 180) % 360 - 180
        height_m = airframe.position_m[2]
        whole = {"pitch": round(-nose_down_deg), "roll": round(-left_down_deg), "yaw": max(yaw_deg, -179)}
        whole |= dict(zip(("vgx", "vgy", "vgz"), self._velocity_dmps(), strict=True))
        whole |= {"templ": int(self._temperature_c) - 2, "temph": int(self._temperature_c), "tof": self._range_cm()}
        whole |= {"h": 10 * round((height_m + unit.height_bias_m) * 10) * aloft, "bat": math.ceil(self.battery_pct)}
        force_mg = self._noise((0, 0, 0 if airframe.phase is Phase.FALLING else -1000), 25 if aloft else 3)
        force_mg[:2] -= 1000 * self._drag_mps2() / GRAVITY_MPS2
        return (
            {key: str(value) for key, value in whole.items()}
            | {"baro": f"{unit.baro_offset_m + height_m + self._noise(0, 0.1):.2f}", "time": str(int(self._motor_s))}
            | {key: f"{round(value):.2f}" for key, value in zip(("agx", "agy", "agz"), force_mg, strict=True)}
        )

    def forward_range_mm(self) -> int:
        airframe = self._airframe
        if airframe.time_s - self._forward_read_s >= _FORWARD_REFRESH_S:
            ahead = np.array([math.cos(airframe.yaw_rad), math.sin(airframe.yaw_rad), 0.0])
            range_m = self._scene.range_m(airframe.position_m, ahead, reach_m=1.2)
            self._forward_mm = 8190 if range_m is None else max(round(1000 * range_m + self._noise(0, 3)), 0)
            self._forward_read_s = airframe.time_s
        return self._forward_mm

    def _velocity_dmps(self) -> list[int]:
        """In the power-on frame: x along yaw 0, y along yaw +90, z down."""
        ahead, left, up = 10 * self._unit.odometry_gain * self._airframe.rates[:3]
        start_rad = math.radians(self._unit.yaw_at_start_deg)
        cos, sin = math.cos(start_rad), math.sin(start_rad)
        exact = np.array([cos * ahead + sin * left, sin * ahead - cos * left, -up])
        return [int(speed) for speed in exact + self._noise(0, 0.15, 3)]

    def _drag_mps2(self) -> np.ndarray:
        """Forward and right. Thrust is along the body's z, so drag is all that the other two axes feel."""
        return DRAG_PER_S * self._airframe.in_body(self._airframe.rates)[:2] * (1.0, -1.0)

    def _range_cm(self) -> int:
        position_m = self._airframe.position_m
        range_m = (position_m[2] - self._scene.floor_m(position_m)) * self._unit.range_gain
        range_cm = round(100 * (range_m + self._noise(0, 0.005 + 0.004 * abs(range_m))))
        return 6553 if range_cm > 1000 else max(range_cm, 10)
