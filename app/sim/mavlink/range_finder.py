"""A LiDAR that looks straight down."""

from app.sim.body.airframe import Airframe
from app.sim.faults.schedule import Schedule
from app.sim.scenes.scene import Scene
from app.sim.unit import Unit, quick_stream

NEAREST_CM, FARTHEST_CM = 20, 2500
_NOISE_M = 0.015


class RangeFinder:
    def __init__(self, airframe: Airframe, scene: Scene, unit: Unit, faults: Schedule, seed: int) -> None:
        self._airframe, self._scene, self._faults, self._gain = airframe, scene, faults, unit.range_gain
        self._chance = quick_stream(seed, "range finder")
        self._blind_from_m = float(scene.triangles_m[..., 2].max()) + FARTHEST_CM / 100

    def range_cm(self) -> int:
        """With no return it is beyond the farthest, and on the ground it is under the nearest."""
        z_m, scene = self._airframe.up.place, self._scene
        if z_m > self._blind_from_m or "range-lost" in self._faults:
            return FARTHEST_CM + 1
        range_m = z_m - scene.floor_m(self._airframe.position_m) - scene.grass_m * self._chance.uniform(0.1, 1.0)
        return min(max(round(100 * self._chance.gauss(self._gain * range_m, _NOISE_M)), 0), FARTHEST_CM + 1)
