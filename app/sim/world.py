"""One or more drones in one scene."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.errors import BadInput
from app.geometry.pose import Pose
from app.sim.body.aircraft import Aircraft
from app.sim.options import SimOptions, lined_up
from app.sim.scenes.scene import STONES_BELOW_M, Scene
from app.sim.shot import OtherDrone, Shot
from app.sim.tello.drone import SimulatedTello
from app.sim.truth import Truth
from app.sim.unit import Unit

_UP = np.array([0.0, 0.0, 1.0])
_OPEN_SKY_M = 100.0
_SEEN_WITHIN_M = 150.0  # Farther off, another drone is under four pixels wide.
_TELLO_DESIGN, _COPTER_DESIGN = 2_000_005, 2_000_000  # As `multicopter` takes them: of about the right size.


class World:
    def __init__(self, scene_name: str, seed: int, fleet: Sequence[SimOptions]) -> None:
        """The scene, its slope and its grass are the first drone's."""
        placed = lined_up(fleet)
        truths = [Truth.begin(scene_name, seed, options, index) for index, options in enumerate(placed)]
        self.scene = truths[0].scene
        for truth, asked in zip(truths, fleet, strict=True):
            truth.scene = self.scene
            truth.other_tracks = [other.track for other in truths if other is not truth]
            if asked.pad_m is not None:
                _check_pad(self.scene, truth.pad_m)
        self.drones = [_build(truth, options) for truth, options in zip(truths, placed, strict=True)]

    @property
    def cameras(self) -> list[tuple[Unit, SimOptions]]:
        """As a `Studio` takes them."""
        return [(drone.truth.unit, drone.options) for drone in self.drones]

    def take_shots(self, index: int) -> list[Shot]:
        """One drone's new shots, with the rest of the fleet in them."""
        shots = self.drones[index].take_shots()
        return [self._with_fleet(shot) for shot in shots] if len(self.drones) > 1 else shots

    def _with_fleet(self, shot: Shot) -> Shot:
        others = list(shot.others)
        for truth in (drone.truth for drone in self.drones if drone.truth.drone != shot.drone):
            position_m, yaw_rad = truth.place_at(shot.time_s)
            if math.dist(position_m, shot.mission_from_camera.translation) < _SEEN_WITHIN_M:
                design = _COPTER_DESIGN if truth.mavlink else _TELLO_DESIGN
                others.append(OtherDrone(design, Pose.from_turn(yaw_rad * _UP, position_m)))
        return replace(shot, others=tuple(others))


def _build(truth: Truth, options: SimOptions) -> Aircraft:
    if not options.speaks_mavlink:
        return SimulatedTello(truth, options)
    from app.sim.mavlink.drone import SimulatedCopter  # A Tello does without pymavlink, which is slow to import.

    return SimulatedCopter(truth, options)


def _check_pad(scene: Scene, pad_m: tuple[float, float]) -> None:
    """In a place that starts under a roof, any pad may."""

    def is_covered(x_m: float, y_m: float) -> bool:
        foot_m = np.array([x_m, y_m, STONES_BELOW_M])
        return scene.range_m(foot_m + scene.ground_m(foot_m) * _UP, _UP, _OPEN_SKY_M) is not None

    if is_covered(*pad_m) and not is_covered(0.0, 0.0):
        raise BadInput(f"The pad at {pad_m[0]:.1f},{pad_m[1]:.1f} is inside or under something. Move it into the open.")
