"""Rooms and corridors from a floor plan: walls and their fittings, a floor, a ceiling, and the light of its lamps."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely
from numpy.random import Generator
from shapely import Polygon

from app.geometry.arrays import Floats
from app.sim.scenes.fittings import ON_WALLS, any_colour, panel
from app.sim.scenes.scene import FLOOR_M, Colour, Part, Scene, placed
from app.sim.scenes.shapes import beam, box, face, sheet

_OUTER_WALL_M = 0.4
_LAMP_SPACING_M = 3.4
_FITTING_M = 1.6
_GLOW: Colour = (3.0, 3.0, 3.0)
_WARM_LIGHT, _COOL_LIGHT = np.array([1.72, 1.58, 1.3]), np.array([1.58, 1.56, 1.48])  # Over the renderer's skylight.


def interior(
    seed: int,
    plan_m: Polygon,
    height_m: float,
    rng: Generator,
    furniture: Sequence[Part] = (),
    wall: str = "paint",
) -> Scene:
    """The plan's edges run along x and y. From above the ceiling does not show, so a top view is a floor plan."""
    plan_m = shapely.orient_polygons(plan_m.simplify(0), exterior_cw=True)
    floor, ceiling, wall_tops = _slabs(plan_m, height_m, rng)
    lamps_m = _lamps_m(plan_m, height_m)
    power, bounced = rng.uniform(1.5, 2.1), rng.uniform(0.2, 0.28)
    colour = _WARM_LIGHT + rng.random() * (_COOL_LIGHT - _WARM_LIGHT)

    def lit(parts: list[Part]) -> list[Part]:
        return [_lamplit(part, lamps_m, power, bounced, colour) for part in parts]

    built = [*furniture, *_walls(plan_m, height_m, wall, rng), *ceiling]
    for x_m, y_m, _ in lamps_m:
        built += box("plaster", (x_m - 0.3, x_m + 0.3), (y_m - 0.3, y_m + 0.3), (height_m - 0.05, height_m), _GLOW)[-1:]
    overhead = np.array([0.0, 0.0, 1.0])
    return Scene(seed, lit(built) + wall_tops, lit(floor), overhead, open_m=plan_m, ceiling_m=height_m)


def _slabs(plan_m: Polygon, height_m: float, rng: Generator) -> tuple[list[Part], list[Part], list[Part]]:
    """The floor, the ceiling, and a lid on the solid between the corridors."""
    flooring, tint = rng.choice(["floor_tiles", "floor_tiles", "concrete"]), any_colour(rng, 1.1, 0.2)
    lining = rng.choice(["ceiling_tiles", "ceiling_tiles", "paint"])
    outer_m = plan_m.envelope.buffer(_OUTER_WALL_M, join_style="mitre")
    xs_m, ys_m = map(np.unique, shapely.get_coordinates([plan_m, outer_m]).round(6).T)
    floor, ceiling, lids = [], [], []
    for west_m, east_m in pairwise(xs_m):
        for south_m, north_m in pairwise(ys_m):
            along_m, across_m = (east_m - west_m, 0, 0), (0, north_m - south_m, 0)
            if shapely.contains_xy(plan_m, (west_m + east_m) / 2, (south_m + north_m) / 2):
                floor.append(sheet(flooring, (west_m, south_m, FLOOR_M), along_m, across_m, (west_m, south_m)))
                ceiling.append(sheet(lining, (west_m, south_m, height_m), across_m, along_m, (south_m, west_m)))
            else:
                corners_m = (west_m, south_m), (east_m, south_m), (east_m, north_m), (west_m, north_m)
                lids.append(face("plaster", [(*corner_m, height_m) for corner_m in corners_m], (0.3, 0.3, 0.33)))
    return [replace(part, tint=part.tint * tint) for part in floor], ceiling, lids


def _walls(plan_m: Polygon, height_m: float, material: str, rng: Generator) -> list[Part]:
    upper, skirting = any_colour(rng, 1.0, 0.14), any_colour(rng, 0.45, 0.3)
    lower, dado_m = any_colour(rng, 0.85, 0.35) if rng.random() < 0.6 else upper, rng.uniform(0.9, 1.25)
    parts = []
    for ring in (plan_m.exterior, *plan_m.interiors):
        for (x_m, y_m), (end_x_m, end_y_m) in pairwise(ring.coords):
            length_m, u_m = math.hypot(end_x_m - x_m, end_y_m - y_m), rng.uniform(0, 10)
            side = [*_fittings(length_m, height_m, rng), panel("plaster", (0, length_m), (0, 0.11), 0.015, skirting)]
            for low_m, high_m, tint in ((0.0, dado_m, lower), (dado_m, height_m, upper)):
                band = sheet(material, (0, 0, low_m), (length_m, 0, 0), (0, 0, high_m - low_m), (u_m, low_m))
                side.append(replace(band, tint=band.tint * tint))
            parts += placed(side, x_m, y_m, math.atan2(end_y_m - y_m, end_x_m - x_m))
    return parts


def _fittings(length_m: float, height_m: float, rng: Generator) -> list[Part]:
    """Along a wall that starts at the origin, with bare stretches between them."""
    parts, x_m = [], _FITTING_M / 2 + rng.uniform(0.1, 1.0)
    while x_m < length_m - _FITTING_M / 2:
        parts += placed(ON_WALLS[rng.integers(len(ON_WALLS))](rng), x_m, 0.0)
        x_m += _FITTING_M + rng.uniform(0.0, 1.6)
    if length_m > _FITTING_M and rng.random() < 0.4:
        z_m = height_m - rng.uniform(0.15, 0.4)
        parts += beam("metal", (0, -0.08, z_m), (length_m, -0.08, z_m), (0.07, 0.07), any_colour(rng, 0.8, 0.4))
    return parts


def _lamps_m(plan_m: Polygon, height_m: float) -> Floats:
    """Spread out, as far from the walls as they can be."""
    west_m, south_m, east_m, north_m = plan_m.bounds
    spots_m = np.mgrid[west_m:east_m:0.4, south_m:north_m:0.4].reshape(2, -1).T
    spots_m = spots_m[shapely.contains_xy(plan_m, *spots_m.T)]
    gaps_m = shapely.distance(plan_m.boundary, shapely.points(spots_m))
    lamps_m: list[Floats] = []
    while gaps_m.max() > 0.75 or not lamps_m:
        lamps_m.append(spots_m[gaps_m.argmax()])
        gaps_m[np.linalg.norm(spots_m - lamps_m[-1], axis=1) < _LAMP_SPACING_M] = 0
    return np.column_stack([lamps_m, np.full(len(lamps_m), height_m - 0.1)])


def _lamplit(part: Part, lamps_m: Floats, power: float, bounced: float, colour: Floats) -> Part:
    """Puts the light in the tint. With no normal the part gets no sun, and the same skylight on every side."""
    towards_m = lamps_m - part.corners_m[:, :, None]
    squared_m2 = (towards_m**2).sum(axis=-1) + 1.0
    facing = np.maximum(np.einsum("tclk,tck->tcl", towards_m, part.normals), 0) / np.sqrt(squared_m2)
    light = bounced + power * (facing / squared_m2 * np.exp(-squared_m2 / 40)).sum(axis=-1, keepdims=True)
    return replace(part, tint=part.tint * colour * np.sqrt(light), normals=np.zeros_like(part.normals))
