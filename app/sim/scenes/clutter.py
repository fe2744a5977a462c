"""What stands round the target: trees, bushes, barrels, stones, a fence, a house and far woods."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from shapely import Point, Polygon
from shapely.affinity import rotate, translate

from app.sim.scenes.scene import Part, outline_of, placed
from app.sim.scenes.shapes import SQUARE, beam, box, lathe, make_part
from app.sim.scenes.targets import building, door, window

TARGET_CLEARANCE_M = 5.5
TAKEOFF_CLEARANCE_M = 2.5
_WAY_PAST_M = 3.5  # Is left free round an obstacle.
_TRIES = 40
_BARREL_PAINTS = ((0.16, 0.3, 0.6), (0.6, 0.2, 0.13), (0.2, 0.38, 0.25))
_THICKET = (0.35, 0.5, 0.3)

Maker = Callable[[np.random.Generator], list[Part]]


def surroundings(outline_m: Polygon, obstacles: list[list[Part]], rng: np.random.Generator) -> list[Part]:
    """The obstacles, and clutter that leaves a way past them."""
    # What, how many, and the least and greatest gap to the target.
    plan: list[tuple[Maker, int, float, float]] = [
        (_house, 1, 16, 22),
        (fence, 2, 7, 10),
        (tree, 7, 6, 16),
        (bush, 9, TARGET_CLEARANCE_M, 11),
        (barrel, 4, TARGET_CLEARANCE_M, 8),
        (_stone, 14, 0.8, 8),
    ]
    parts = [part for obstacle in obstacles for part in obstacle]
    taken_m = Point(0, 0).buffer(TAKEOFF_CLEARANCE_M + 0.05)
    for obstacle in obstacles:
        taken_m = taken_m.union(outline_of(obstacle).buffer(_WAY_PAST_M))
    for make, count, nearest_m, farthest_m in plan:
        for _ in range(count):
            thing = make(rng)
            if spot := _find_spot(outline_of(thing), outline_m, taken_m, (nearest_m, farthest_m), rng):
                thing = placed(thing, *spot)
                parts, taken_m = parts + thing, taken_m.union(outline_of(thing))
    return parts + placed([woods(rng, 70 + outline_m.length / 3)], *outline_m.centroid.coords[0])


def _find_spot(
    footprint_m: Polygon, outline_m: Polygon, taken_m: Polygon, gaps_m: tuple[float, float], rng: np.random.Generator
) -> tuple[float, float, float] | None:
    """Free ground at the right gap from the target: x, y, and a yaw that turns the thing's -y side towards it."""
    centre_m = np.array(outline_m.centroid.coords[0])
    for _ in range(_TRIES):
        gap_m = rng.uniform(*gaps_m) - footprint_m.bounds[1]
        spot = outline_m.buffer(gap_m).exterior.interpolate(rng.uniform(), normalized=True)
        yaw_rad = math.atan2(spot.y - centre_m[1], spot.x - centre_m[0]) - math.pi / 2 + rng.uniform(-0.3, 0.3)
        there_m = translate(rotate(footprint_m, yaw_rad, origin=(0, 0), use_radians=True), spot.x, spot.y)
        if there_m.distance(outline_m) >= gaps_m[0] and not there_m.intersects(taken_m):
            return spot.x, spot.y, yaw_rad
    return None


def _house(rng: np.random.Generator) -> list[Part]:
    parts = building("bricks", "tiles", 5.0, 3.5, eaves_m=3.0, ridge_m=rng.uniform(5.2, 6.0), overhang_m=0.35)
    for x_m in (-3.4, -1.4, 3.0):
        parts += placed(window(1.2, 1.2), x_m, -3.52, z_m=1.0)
    return parts + placed(door(0.95, 2.05), 0.8, -3.52)


def fence(rng: np.random.Generator) -> list[Part]:
    posts_m = np.arange(-3, 4) * rng.uniform(1.7, 2.1)
    parts = []
    for x_m in posts_m:
        parts += beam("timber", (x_m, 0.0, 0.0), (x_m + rng.normal(0, 0.02), 0.0, rng.uniform(1.15, 1.3)), (0.1, 0.1))
    for z_m in (0.35, 0.7, 1.05):
        ends_m = (posts_m[0], -0.06, z_m + rng.normal(0, 0.03)), (posts_m[-1], -0.06, z_m + rng.normal(0, 0.03))
        parts += beam("timber", *ends_m, (0.03, 0.11))
    return parts


def tree(rng: np.random.Generator) -> list[Part]:
    radius_m, trunk_m = rng.uniform(1.5, 2.3), rng.uniform(1.6, 2.4)
    girth_m = rng.uniform(0.12, 0.2)
    trunk = lathe("bark", [(1.5 * girth_m, 0.0), (girth_m, 0.35), (0.7 * girth_m, trunk_m + radius_m)], 7)
    return [trunk, *placed([foliage(rng, radius_m, 0.8, 70)], 0.0, 0.0, z_m=trunk_m + 0.8 * radius_m)]


def bush(rng: np.random.Generator) -> list[Part]:
    radius_m = rng.uniform(0.5, 0.9)
    return placed([foliage(rng, radius_m, 0.45, 26)], 0.0, 0.0, z_m=0.6 * radius_m)


def hedge(rng: np.random.Generator, length_m: float, height_m: float) -> list[Part]:
    """Along x, and about 1.5 m thick."""
    parts = []
    for x_m in np.linspace(-length_m / 2 + 0.7, length_m / 2 - 0.7, math.ceil(length_m / 0.9)):
        for z_m in np.linspace(0.5, height_m - 0.6, math.ceil(height_m / 0.9)):
            parts += placed([foliage(rng, 0.6, 0.42, 12)], x_m, 0.0, z_m=z_m)
    return parts + box("bark", (0.4 - length_m / 2, length_m / 2 - 0.4), (-0.2, 0.2), (0, height_m - 0.5), _THICKET)


def foliage(rng: np.random.Generator, radius_m: float, spray_m: float, sprays: int) -> Part:
    """Square cards round a ball, each showing one spray of leaves."""
    outward = _unit(rng.normal(size=(sprays, 3)))
    depth = rng.uniform(0.35, 0.85, (sprays, 1))
    facing = _unit(outward + rng.normal(0, 0.45, (sprays, 3)))
    across = _unit(np.cross(facing, rng.normal(size=(sprays, 3))))
    axes_m = spray_m * np.stack([across, np.cross(facing, across)], axis=1)
    corners_m = ((radius_m * depth * outward)[:, None] + (2 * SQUARE - 1) @ axes_m).reshape(-1, 3, 3)
    shade = np.repeat(0.45 + 0.7 * depth, 2, axis=0)[:, None] * rng.uniform((0.9, 0.88, 0.8), (1.15, 1.0, 1.0))
    return make_part("leaves", corners_m, np.tile(SQUARE, (sprays, 1)).reshape(-1, 3, 2), shade, _unit(corners_m))


def barrel(rng: np.random.Generator) -> list[Part]:
    profile_m = [(0.29, 0.0)]
    for z_m in (0.3, 0.6):
        profile_m += [(0.29, z_m - 0.025), (0.305, z_m), (0.29, z_m + 0.025)]
    profile_m += [(0.29, 0.88), (0.27, 0.86), (0.0, 0.86)]
    return [lathe("metal", profile_m, 12, _BARREL_PAINTS[rng.integers(len(_BARREL_PAINTS))])]


def _stone(rng: np.random.Generator) -> list[Part]:
    dome = lathe("stone", [(1.0, 0.0), (0.9, 0.55), (0.5, 0.95), (0.0, 1.0)], 7)
    size_m = rng.uniform((0.07, 0.06, 0.04), (0.18, 0.13, 0.09))
    lumps = 1 + 0.15 * np.sin(dome.corners_m @ rng.normal(0, 3, (3, 3)))
    corners_m = dome.corners_m * lumps * size_m
    return [make_part("stone", corners_m, corners_m[..., :2] + rng.uniform(0, 1, 2), (rng.uniform(0.75, 1.0),) * 3)]


def woods(rng: np.random.Generator, radius_m: float) -> Part:
    """A ring of tree tops that hides where the ground ends."""
    ring = lathe("woods", [(radius_m, 0.0), (radius_m, 11.9)], 32)
    skyward = np.broadcast_to((0.0, 0.0, 1.0), ring.normals.shape)
    return replace(ring, uv=ring.uv * (480 / (math.tau * radius_m), 1.0) + (rng.uniform(0, 240), 0.0), normals=skyward)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
