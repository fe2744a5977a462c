"""Rows of random rooms and passages, with furniture and clutter in random paint."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from app.geometry.arrays import Floats
from app.geometry.pose import Pose
from app.sim.scenes.scene import Part, Scene, placed
from app.sim.scenes.shapes import box, flat_normals, lathe
from app.training.mvs.scenes import log_uniform, random_paint

_PAINTS, _PLAIN = 8, "plain"
_WALL_M, _FLOOR_M = 0.1, 0.02  # The floor lies just over the scene's ground.
_CUBE = np.concatenate([side.corners_m for side in box("", (-0.5, 0.5), (-0.5, 0.5), (0, 1))])
_CUBE_NORMALS = flat_normals(_CUBE)
_CUBE_UV_AXES = np.array([[1, 2], [0, 2], [0, 1]])[np.abs(_CUBE_NORMALS).argmax(axis=-1)]


def random_rooms(seed: int, count: int) -> tuple[Scene, Floats]:
    """The scene, and the lowest and the highest corner of each room. Only furniture casts shadows."""
    rng = np.random.default_rng(seed)
    pictures = {f"paint {number}": random_paint(rng) for number in range(_PAINTS)}
    pictures[_PLAIN] = np.full((4, 4, 3), 200, np.uint8)
    contents, shells, bounds_m, y_m = [], [], [], 0.0
    for _ in range(count):
        room = _Room(rng)
        contents += placed(room.contents(), 0, y_m, z_m=_FLOOR_M)
        shells += placed(room.shell(), 0, y_m, z_m=_FLOOR_M)
        bounds_m.append([(0, y_m, 0), room.size_m + np.array([0, y_m, 0])])
        y_m += room.size_m[1] + 1
    towards_sun = np.append(rng.normal(0, 0.6, 2), 1)
    return Scene(seed, contents, shells, towards_sun / np.linalg.norm(towards_sun), pictures), np.array(bounds_m)


class _Room:
    """It lies along x, from a corner at the origin."""

    def __init__(self, rng: Generator) -> None:
        self._rng, self._is_passage = rng, rng.random() < 0.15
        plan_m = (rng.uniform(6, 18), rng.uniform(1.4, 3.2)) if self._is_passage else rng.uniform(3, (9, 6))
        self.size_m = np.append(plan_m, rng.uniform(2.3, 3.3))

    def shell(self) -> list[Part]:
        rng, (length_m, width_m, height_m) = self._rng, self.size_m
        parts = [self._block(self._finish(0.8), (length_m / 2, width_m / 2, height_m), (length_m, width_m, _WALL_M))]
        finish, skirting = self._finish(0.7), self._finish(0.8)
        for side in range(4):
            span_m = self.size_m[side % 2]
            finish = finish if rng.random() < 0.7 else self._finish(0.6)
            wall = [self._block(finish, (span_m / 2, -_WALL_M / 2, 0), (span_m, _WALL_M, height_m))]
            if rng.random() < 0.6:
                wall.append(self._block(skirting, (span_m / 2, 0, 0), (span_m, 0.03, log_uniform(rng, 0.06, 0.3))))
            for _ in range(rng.integers(1 + round(span_m))):  # Doors, windows and pictures: edges with no step.
                low_m = rng.choice([0, rng.uniform(0.8, 1.6)], p=[0.25, 0.75])
                size_m = rng.uniform(0.2, 1.3), rng.uniform(0.02, 0.08), rng.uniform(0.2, 1.1) if low_m else 2.05
                wall.append(self._block(self._finish(0.3), (rng.uniform(0, span_m), 0, low_m), size_m))
            if rng.random() < 0.35:  # A pillar, a partition, or the corner of a turn.
                size_m = log_uniform(rng, 0.1, 2.5), 2 * rng.uniform(0.1, 0.45) * self.size_m[1 - side % 2], height_m
                foot_m = (rng.uniform(0, span_m), size_m[1] / 4, 0)
                wall.append(self._block(finish, foot_m, np.multiply(size_m, (1, 0.5, 1))))
            parts += self._at_wall(wall, side, 0)
        return parts

    def contents(self) -> list[Part]:
        rng, (length_m, width_m, _) = self._rng, self.size_m
        parts = [self._block(self._finish(0.3), (length_m / 2, width_m / 2, -_WALL_M), (length_m, width_m, _WALL_M))]
        for _ in range(rng.integers(4) if self._is_passage else round(length_m * width_m * rng.uniform(0.35, 0.8))):
            piece = (self._table, self._shelves, self._seat, self._cabinet, self._ornament)[rng.integers(5)]()
            if self._is_passage or rng.random() < 0.55:
                side = int(rng.integers(4))
                parts += self._at_wall(piece, side, rng.uniform(0.1, 0.9) * self.size_m[side % 2])
            else:
                x_m, y_m = rng.uniform(0.2, 0.8, 2) * self.size_m[:2]
                parts += placed(piece, x_m, y_m, rng.integers(4) * math.pi / 2 + rng.normal(0, rng.choice([0, 0.5])))
        return parts

    def _at_wall(self, parts: list[Part], side: int, along_m: float) -> list[Part]:
        """Of parts whose back is at y = 0."""
        x_m, y_m = self.size_m[:2] * ((0, 0), (1, 0), (1, 1), (0, 1))[side]
        yaw_rad = side * math.pi / 2
        return placed(parts, x_m + along_m * math.cos(yaw_rad), y_m + along_m * math.sin(yaw_rad), yaw_rad)

    def _table(self) -> list[Part]:
        size_m = self._rng.uniform((0.5, 0.5, 0.4), (2.0, 1.1, 1.0))
        return self._on_legs(self._finish(0.5), size_m) + self._things(size_m, 7)

    def _seat(self) -> list[Part]:
        """A chair, a sofa or a bed."""
        rng, finish = self._rng, self._finish(0.4)
        is_chair = rng.random() < 0.6
        size_m = rng.uniform(0.4, 0.55, 3) if is_chair else rng.uniform((0.8, 0.7, 0.35), (2.2, 1.9, 0.6))
        low_m = size_m[2] + (rng.choice([0, 0.2]) if is_chair else 0)
        back_m = size_m[0], 0.04 if is_chair else 0.2, rng.uniform(0.85, 1.1) - low_m
        back = self._block(finish, (0, back_m[1] / 2, low_m), back_m)
        if is_chair:
            return [back, *self._on_legs(finish, size_m)]
        return [back, self._block(finish, (0, size_m[1] / 2, 0), size_m), *self._things(size_m, 4)]

    def _cabinet(self) -> list[Part]:
        rng, finish = self._rng, self._finish(0.5)
        size_m = rng.uniform((0.4, 0.3, 0.4), (2.2, 0.7, rng.choice([1.0, 2.1])))
        parts = [self._block(finish, (0, size_m[1] / 2, 0), size_m), *self._things(size_m, 5)]
        if size_m[2] < 1 and rng.random() < 0.4:
            parts.append(self._block(finish, (0, 0.17, 1.45), (size_m[0], 0.34, 0.7)))
        return parts

    def _shelves(self) -> list[Part]:
        rng, finish = self._rng, self._finish(0.6)
        width_m, depth_m, height_m = rng.uniform((0.6, 0.25, 0.9), (1.8, 0.5, 2.2))
        sides_m = (-width_m / 2, width_m / 2)
        parts = [self._block(finish, (x_m, depth_m / 2, 0), (0.03, depth_m, height_m)) for x_m in sides_m]
        for level_m in np.linspace(0.1, height_m, rng.integers(3, 6)):
            parts.append(self._block(finish, (0, depth_m / 2, level_m - 0.03), (width_m, depth_m, 0.03)))
            parts += self._things(np.array([width_m, depth_m, level_m]), 4)
        return parts

    def _ornament(self) -> list[Part]:
        """In place of a lamp, a plant, a bin or a person."""
        return placed([self._round(self._rng.uniform(0.1, 0.35), self._rng.uniform(0.3, 1.9))], 0, 0.35)

    def _on_legs(self, finish: tuple[str, Floats], size_m: Floats) -> list[Part]:
        (width_m, depth_m, height_m), leg_m = size_m, self._rng.uniform(0.025, 0.07)
        feet_m = [(x * (width_m - leg_m) / 2, (depth_m + y * (depth_m - leg_m)) / 2) for x in (-1, 1) for y in (-1, 1)]
        legs = [self._block(finish, (*foot_m, 0), (leg_m, leg_m, height_m - 0.05)) for foot_m in feet_m]
        return [*legs, self._block(finish, (0, depth_m / 2, height_m - 0.05), (width_m, depth_m, 0.05))]

    def _things(self, top_m: Floats, most: int) -> list[Part]:
        """On a top of that width, depth and height."""
        rng, things = self._rng, []
        for _ in range(rng.integers(most + 1)):
            size_m = np.exp(rng.uniform(math.log(0.05), math.log(0.45), 3))
            is_round = rng.random() < 0.15
            thing = self._round(size_m[0] / 2, size_m[2]) if is_round else self._block(self._finish(0.4), 0, size_m)
            foot_m = top_m * (rng.uniform(-0.45, 0.45), rng.uniform(0.15, 0.85), 1)
            things.append(thing.moved(Pose.from_turn(rng.normal(0, (0.1, 0.1, 1)), foot_m)))
        return things

    def _finish(self, plain_share: float) -> tuple[str, Floats]:
        """A paint and a tint."""
        rng = self._rng
        if rng.random() < plain_share:
            return _PLAIN, (1.25 - rng.random() ** 2 * 1.1) * np.exp(rng.normal(0, rng.choice([0.04, 0.25]), 3))
        return f"paint {rng.integers(_PAINTS)}", rng.uniform(0.5, 1.4) * np.exp(rng.normal(0, 0.12, 3))

    def _block(self, finish: tuple[str, Floats], foot_m: ArrayLike, size_m: ArrayLike) -> Part:
        """`foot_m` is the middle of its underside. It is lit unevenly, as by lamps and windows."""
        rng, (paint, tint) = self._rng, finish
        corners_m = _CUBE * np.asarray(size_m, float)
        uv = np.take_along_axis(corners_m, _CUBE_UV_AXES, axis=-1) * log_uniform(rng, 0.3, 1.5) + rng.random(2)
        light = np.exp((_CUBE - (0, 0, 0.5)) @ rng.normal(0, 0.2, 3) + _CUBE_NORMALS @ rng.normal(0, 0.1, 3))
        return Part(paint, corners_m + np.asarray(foot_m, float), uv, _CUBE_NORMALS, light[..., None] * tint)

    def _round(self, radius_m: float, height_m: float) -> Part:
        paint, tint = self._finish(0.4)
        radii_m = np.append(radius_m * self._rng.uniform(0.15, 1.2, 4), 0)
        part = lathe(paint, list(zip(radii_m, height_m * np.array([0, 0.3, 0.6, 0.92, 1]), strict=True)), 7)
        return replace(part, tint=part.tint * tint)
