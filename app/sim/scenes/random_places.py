"""Places to train on: streets, yards, shelters, U shapes, corridors and rooms. None is a scene with a name."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import shapely
from numpy.random import Generator

from app.geometry.arrays import Floats
from app.sim.scenes import clutter, fittings
from app.sim.scenes.buildings import CLADDINGS, block, free_wall, house, shelter, van
from app.sim.scenes.corridors import Line, floor_plan_m, junctions_of
from app.sim.scenes.interior import interior
from app.sim.scenes.scene import FLOOR_M, Part, Scene, outline_of, placed
from app.sim.scenes.shapes import box, lathe, sheet
from app.sim.scenes.site import Site, any_sun
from app.sim.unit import random_stream

_CLADDINGS = *CLADDINGS, "paint", "bricks", "panels", "metal"
_LININGS = *["paint"] * 5, "brickwork", "concrete", "veneer"
_CLEAR_M = 1.0  # Round the origin.
_WALL_GAP_M = 0.35


def random_place(seed: int) -> Scene:
    """The kinds take turns by the seed. The origin is clear, and `ceiling_m` tells an indoor one."""
    return _KINDS[seed % len(_KINDS)](seed, random_stream(seed, "random place"))


def random_spot_m(scene: Scene, rng: Generator, heights_m: tuple[float, float] = (0.5, 5.5)) -> Floats:
    """For a camera in a place: inside no closed building, and under the ceiling. It may be close to anything."""
    assert scene.open_m is not None
    ground_m = scene.open_m.buffer(-_WALL_GAP_M)
    while not shapely.contains_xy(ground_m, *(spot_m := rng.uniform(ground_m.bounds[:2], ground_m.bounds[2:]))):
        pass
    highest_m = min(heights_m[1], (scene.ceiling_m or math.inf) - _WALL_GAP_M)
    return np.append(spot_m, rng.uniform(min(heights_m[0], highest_m), highest_m))


def _street(seed: int, rng: Generator) -> Scene:
    site, half_m = Site(seed, rng, shift_m=0.4, askew_rad=0.05), rng.uniform(2.5, 6.0)
    for side in (-1, 1):
        x_m = -15.0
        while x_m < 12:
            length_m, width_m = rng.uniform((4, 3), (10, 7))
            site.build(_any_building(rng, length_m, width_m), x_m + length_m / 2, side * (half_m + width_m / 2))
            x_m += length_m + rng.choice([0.0, rng.uniform(1, 5)])
    return _outdoors(site, things=7, paved_m=half_m)


def _yard(seed: int, rng: Generator) -> Scene:
    site = Site(seed, rng, shift_m=1.5, askew_rad=0.5)
    for bearing_rad in np.linspace(0, math.tau, rng.integers(3, 7), endpoint=False) + rng.uniform(0, 1):
        reach_m, building = rng.uniform(8.5, 12), _any_building(rng, *rng.uniform((2.5, 2), (8, 5)))
        site.build(building, reach_m * math.cos(bearing_rad), reach_m * math.sin(bearing_rad), bearing_rad + 1.57)
    return _outdoors(site, things=14, paved_m=rng.choice([0.0, 0.0, 9.0]))


def _shelters(seed: int, rng: Generator) -> Scene:
    site = Site(seed, rng, shift_m=0.4, askew_rad=math.pi)
    for x_m in (0.0, 14.0):
        length_m, width_m, height_m = rng.uniform((4, 4, 2.6), (11, 10, 6))
        closed = rng.permutation(4)[: rng.integers(1, 4)].tolist()
        site.build(shelter(rng, (length_m, width_m, height_m), closed, rng.choice(_CLADDINGS)), x_m, 0.0, hollow=True)
    return _outdoors(site, things=5, paved_m=rng.choice([0.0, 0.0, 7.0]))


def _u_shape(seed: int, rng: Generator) -> Scene:
    site, half_m, first_rad = Site(seed, rng, shift_m=0.3, askew_rad=0.1), rng.uniform(2.5, 6), rng.uniform(0, math.tau)
    for bearing_rad in first_rad + np.arange(3) * math.pi / 2:
        width_m = rng.uniform(2, 5)
        building, reach_m = _any_building(rng, 2 * half_m + rng.uniform(0, 4), width_m), half_m + width_m / 2
        site.build(building, reach_m * math.cos(bearing_rad), reach_m * math.sin(bearing_rad), bearing_rad + 1.57)
    return _outdoors(site, things=6, paved_m=rng.choice([0.0, 0.0, 8.0]))


def _corridors(seed: int, rng: Generator) -> Scene:
    width_m = rng.uniform(1.8, 4.2)
    pitch_m, corners, lines = width_m + rng.uniform(1.0, 5.0), [(0, 0)], list[Line]()
    for _ in range(rng.integers(5, 9)):
        start = corners[-1] if rng.random() < 0.6 else corners[rng.integers(len(corners))]
        along, across = ((1, 0), (1, 0), (0, 1), (0, -1))[rng.integers(4)]
        corners.append((start[0] + along, start[1] + across))
        lines.append([(pitch_m * column, pitch_m * row) for column, row in (start, corners[-1])])
    plan_m = floor_plan_m(lines, width_m, hall_m=width_m + rng.uniform(0.2, 1.5))
    return replace(_indoors(seed, rng, plan_m, pieces=3), junctions=junctions_of(lines))


def _room(seed: int, rng: Generator) -> Scene:
    plan_m = shapely.union_all([shapely.box(*(rng.uniform(1.3, 4.5, 4) * (-1, -1, 1, 1)).round(1)) for _ in range(2)])
    return _indoors(seed, rng, plan_m, pieces=round(plan_m.area / 3))


def _indoors(seed: int, rng: Generator, plan_m: shapely.Polygon, pieces: int) -> Scene:
    furniture: list[Part] = []
    free_m = plan_m.difference(shapely.Point(0, 0).buffer(_CLEAR_M))
    for x_m, y_m in rng.uniform(plan_m.bounds[:2], plan_m.bounds[2:], (2 * pieces, 2)):
        make = (fittings.table, fittings.table, fittings.sofa, fittings.cupboard)[rng.integers(4)]
        piece = placed(make(rng), x_m, y_m, rng.integers(4) * math.pi / 2 + rng.normal(0, 0.2))
        if free_m.contains(footprint_m := outline_of(piece)):
            furniture, free_m = furniture + piece, free_m.difference(footprint_m)
    return interior(seed, plan_m, rng.uniform(2.5, 4.2), rng, furniture, rng.choice(_LININGS))


def _outdoors(site: Site, things: int, paved_m: float) -> Scene:
    """Scatters things between the buildings, and paves a strip along x."""
    rng, used_m = site.rng, outline_of(site.built)
    taken_m = shapely.union_all([shapely.Point(0, 0).buffer(_CLEAR_M), *site.closed_m])
    for x_m, y_m in rng.uniform(np.subtract(used_m.bounds[:2], 4), np.add(used_m.bounds[2:], 4), (2 * things, 2)):
        thing = placed(_THINGS[rng.integers(len(_THINGS))](rng), x_m, y_m, rng.uniform(0, math.tau))
        if not taken_m.intersects(footprint_m := outline_of(thing)):
            site.loose += thing
            site.closed_m += [] if any(part.material == "leaves" for part in thing) else [footprint_m]
            taken_m = taken_m.union(footprint_m)
    if paved_m:
        paving = sheet(rng.choice(["asphalt", "concrete"]), (0, 0, FLOOR_M), (1, 0, 0), (0, 1, 0), (0, 0))
        corners_m = (paving.corners_m - (0.5, 0.5, 0)) * (50, 2 * paved_m, 1)
        site.loose.append(replace(paving, corners_m=corners_m, uv=corners_m[..., :2]))
    loose = [*site.loose, clutter.woods(rng, rng.uniform(45, 100))]
    return Scene(site.seed, site.built, loose, any_sun(rng, (20, 70)), open_m=site.open_m(used_m))


def _any_building(rng: Generator, length_m: float, width_m: float) -> list[Part]:
    return (house if rng.random() < 0.45 else block)(
        rng, length_m, width_m, rng.uniform(2.3, 7.5), rng.choice(_CLADDINGS)
    )


def _crate(rng: Generator) -> list[Part]:
    x_m, y_m, z_m = rng.uniform((0.3, 0.3, 0.5), (2.5, 1.2, 2.8))
    return box(rng.choice(_CLADDINGS), (-x_m, x_m), (-y_m, y_m), (0.0, z_m), fittings.any_colour(rng))


def _column(rng: Generator) -> list[Part]:
    """From a pole to a silo."""
    radius_m, top_m = 0.06 * 25 ** rng.random(), rng.uniform(2.5, 7.0)
    profile_m = [(radius_m, 0.0), (radius_m, top_m), (0.0, top_m + radius_m / 3)]
    return [lathe(rng.choice(["metal", "concrete", "bark"]), profile_m, 12, fittings.any_colour(rng, 1.0, 0.4))]


_THINGS: tuple[clutter.Maker, ...] = (
    *[clutter.tree] * 3,
    clutter.bush,
    clutter.barrel,
    clutter.fence,
    van,
    _crate,
    _column,
    lambda rng: clutter.hedge(rng, rng.uniform(2, 6), rng.uniform(1.2, 2.6)),
    lambda rng: free_wall(rng, rng.uniform(3, 9), rng.uniform(1.0, 3.5), rng.choice(_CLADDINGS)),
)
_KINDS: tuple[Callable[[int, Generator], Scene], ...] = (
    _street,
    _corridors,
    _yard,
    _shelters,
    _room,
    _u_shape,
    _corridors,
)
