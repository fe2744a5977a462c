"""The airframe of a multicopter whose autopilot sets its speeds."""

import cmath

from app.sim.body.air import Air
from app.sim.body.airframe import Airframe, Phase
from app.sim.faults.schedule import Schedule
from app.sim.scenes.scene import Scene
from app.sim.unit import Unit, random_stream

_WINDS_MPS = 1.0, 4.0
_GENTLE_MPS = 1.2  # Meeting the ground any faster is a crash.


class CopterFrame(Airframe):
    _DRAG_PER_S = 0.25
    _REST_HEIGHT_M = 0.08

    def __init__(self, unit: Unit, scene: Scene, faults: Schedule, seed: int) -> None:
        super().__init__(unit, scene, faults, seed)
        self.air = Air(faults, scene.seed, random_stream(scene.seed, "wind").uniform(*_WINDS_MPS))  # One for a fleet.
        self.touched_s: float | None = None  # Since when it has been pressing on what it lands on.

    @property
    def is_flying(self) -> bool:
        return self.motors_on

    def lift_off(self) -> None:
        self.touched_s = None
        self._start(Phase.HOVERING, None)

    def settle(self) -> None:
        self._start(Phase.GROUNDED, None)
        self._come_to_rest()

    def fly_at(self, level_mps: complex, up_mps: float, yaw_radps: float) -> None:
        """In the scene's frame."""
        is_gentle = up_mps < 0 and self.up.rate > -_GENTLE_MPS and abs(self.level.rate) < _GENTLE_MPS
        self.phase = Phase.LANDING if is_gentle else Phase.HOVERING
        if is_gentle:
            self._find_floor_m()
        if up_mps > 0:
            self.touched_s = None
        ahead_mps = level_mps * cmath.rect(self.touched_s is None, -self.yaw.place)
        self._stick_rates = [ahead_mps.real, ahead_mps.imag, up_mps, yaw_radps]

    def _touch(self, lowest_m: float) -> None:
        super()._touch(lowest_m)
        if self._stick_rates[2] < 0:
            self.touched_s = self.touched_s or self.time_s
