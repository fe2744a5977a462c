"""Lays out an outdoor place, thing by thing."""

import math
from dataclasses import dataclass, field

import numpy as np
import shapely
from numpy.random import Generator
from shapely import Polygon

from app.geometry.arrays import Floats
from app.messages import Vector3
from app.sim.scenes.clutter import surroundings
from app.sim.scenes.scene import Part, Scene, outline_of, placed

_OPEN_BEYOND_M = 4.0


def any_sun(rng: Generator, rises_deg: tuple[float, float] = (38, 58)) -> Floats:
    bearing_rad, rise_rad = rng.uniform(0, math.tau), math.radians(rng.uniform(*rises_deg))
    return np.array([math.cos(bearing_rad), math.sin(bearing_rad), math.tan(rise_rad)]) * math.cos(rise_rad)


@dataclass
class Site:
    seed: int
    rng: Generator
    shift_m: float = 0.0  # The seed moves each thing by up to so much along x and along y,
    askew_rad: float = 0.0  # and turns it by up to so much.
    built: list[Part] = field(default_factory=list)
    loose: list[Part] = field(default_factory=list)  # Plants and paving, which cast shadows only on the ground.
    closed_m: list[Polygon] = field(default_factory=list)

    def build(self, parts: list[Part], x_m: float, y_m: float, yaw_rad: float = 0.0, hollow: bool = False) -> None:
        parts = self._moved(parts, x_m, y_m, yaw_rad)
        self.built += parts
        self.closed_m += [] if hollow else [outline_of(parts)]

    def plant(self, parts: list[Part], x_m: float, y_m: float, yaw_rad: float = 0.0) -> None:
        self.loose += self._moved(parts, x_m, y_m, yaw_rad)

    def scene(self, *goals_m: Vector3) -> Scene:
        """With the usual clutter round it, well away from all that was laid out and from the way to each goal."""
        ends_m = shapely.MultiPoint([(0.0, 0.0), *(goal_m[:2] for goal_m in goals_m)]).buffer(1.0, quad_segs=2)
        used_m = outline_of(self.built + self.loose).union(ends_m).convex_hull
        clutter = self.loose + surroundings(used_m, [], self.rng)
        return Scene(self.seed, self.built, clutter, any_sun(self.rng), goals_m=goals_m, open_m=self.open_m(used_m))

    def open_m(self, used_m: Polygon) -> shapely.Geometry:
        return used_m.buffer(_OPEN_BEYOND_M, quad_segs=2).difference(shapely.union_all([Polygon(), *self.closed_m]))

    def _moved(self, parts: list[Part], x_m: float, y_m: float, yaw_rad: float) -> list[Part]:
        along, across, turn = self.rng.uniform(-1, 1, 3)
        return placed(parts, x_m + along * self.shift_m, y_m + across * self.shift_m, yaw_rad + turn * self.askew_rad)
