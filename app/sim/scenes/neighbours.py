"""What stands in the way of a lap: things on the ring round a target, or a wall behind it."""

import math

import numpy as np
from shapely import LineString, Polygon

from app.sim.scenes.clutter import foliage
from app.sim.scenes.houses import LEAN_TO_DEPTH_M
from app.sim.scenes.scene import Part, placed
from app.sim.scenes.shapes import beam, box, lathe, walls
from app.sim.scenes.targets import building, door, window

_RING_M = 3.0
_GARAGE_HALF_WIDTH_M = 1.2
_WALL_LENGTH_M, _WALL_HEIGHT_M, _WALL_DEPTH_M = 16.0, 2.8, 0.3


def on_the_ring(outline_m: Polygon, rng: np.random.Generator) -> list[list[Part]]:
    """A tree, to be passed outside; a garage, to be passed inside; and a pole. The near side stays open."""
    side = rng.choice([-1, 1])
    # What, its bearing from the target (0 is straight behind it), and the gap from the target to its middle.
    plan = (
        (_fruit_tree(rng), -85, _RING_M),
        (_garage(), 12, _RING_M + 0.4 + _GARAGE_HALF_WIDTH_M),
        (_pole(), 100, _RING_M),
    )
    centre_m, things = np.array(outline_m.centroid.coords[0]), []
    for thing, bearing_deg, gap_m in plan:
        bearing_rad = side * math.radians(bearing_deg + rng.uniform(-8, 8))
        outward = LineString([centre_m, centre_m + 50 * np.array([math.cos(bearing_rad), math.sin(bearing_rad)])])
        spot = outward.intersection(outline_m.buffer(gap_m).exterior)
        things.append(placed(thing, spot.x, spot.y, bearing_rad - math.pi / 2))
    return things


def garden_wall() -> list[Part]:
    """In the lean-to's own frame. It takes in the lean-to's back by a centimetre."""
    x_m = LEAN_TO_DEPTH_M / 2 - 0.01, LEAN_TO_DEPTH_M / 2 + _WALL_DEPTH_M
    y_m = -_WALL_LENGTH_M / 2, _WALL_LENGTH_M / 2
    coping = box("stone", (x_m[0] - 0.04, x_m[1] + 0.04), y_m, (_WALL_HEIGHT_M - 0.08, _WALL_HEIGHT_M))
    return walls("brickwork", x_m, y_m, (0.0, _WALL_HEIGHT_M - 0.08)) + coping


def _fruit_tree(rng: np.random.Generator) -> list[Part]:
    """Its crown is about 2.4 m wide, and reaches from 1.2 m to 3.6 m."""
    parts = [lathe("bark", [(0.17, 0.0), (0.12, 0.3), (0.1, 1.4), (0.04, 2.7)], 9)]
    for angle_rad in rng.uniform(0, 1) + np.arange(5) * math.tau / 5:
        tip_m = 0.7 * math.cos(angle_rad), 0.7 * math.sin(angle_rad), rng.uniform(2.0, 2.6)
        parts += beam("bark", (0.0, 0.0, rng.uniform(1.1, 1.5)), tip_m, (0.05, 0.05))
    return parts + placed([foliage(rng, 1.15, 0.42, 90)], 0.0, 0.0, z_m=2.4)


def _garage() -> list[Part]:
    parts = building("brickwork", "felt", 1.7, _GARAGE_HALF_WIDTH_M, eaves_m=2.2, ridge_m=2.8, overhang_m=0.1)
    parts += placed(window(0.9, 0.6), 0.3, -_GARAGE_HALF_WIDTH_M, z_m=1.1)
    return parts + placed(door(1.6, 1.95), 1.7, 0.0, math.pi / 2)


def _pole() -> list[Part]:
    """12 cm thick at its foot and 10 cm at its top, 5 m up."""
    return [lathe("bark", [(0.06, 0.0), (0.05, 5.0), (0.0, 5.02)], 10, (1.25, 1.2, 1.15))]
