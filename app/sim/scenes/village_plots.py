"""A village's ground: fields, roads, and patches that have a building's size and shape but are none."""

import math
from itertools import pairwise

import numpy as np
import shapely
from numpy.random import Generator
from shapely import LineString, Polygon
from shapely.affinity import rotate, translate

from app.geometry.arrays import Floats
from app.geometry.flight_plan import polygons_of
from app.sim.scenes.scene import Colour, Plot

_CROPS: tuple[Colour, ...] = (
    (0.3, 0.42, 0.2),
    (0.42, 0.5, 0.25),
    (0.62, 0.56, 0.33),
    (0.45, 0.35, 0.26),
    (0.55, 0.45, 0.33),
    (0.25, 0.35, 0.2),
)
_ASPHALT, _TRACK, _SAND, _WATER = (0.36, 0.36, 0.37), (0.62, 0.55, 0.44), (0.72, 0.64, 0.5), (0.2, 0.3, 0.3)
_PAVING, _RED_EARTH = (0.6, 0.6, 0.58), (0.6, 0.4, 0.28)


def fields(rng: Generator, land_m: Polygon, built_m: shapely.Geometry, dryness: float) -> list[Plot]:
    """Strips with grass between them. A dry land is bare earth where a green one is grass."""
    turn_rad, reach_m = rng.uniform(0, math.pi), land_m.length / 4
    earth = _near(rng, (_SAND, _RED_EARTH, _TRACK)[rng.integers(3)])
    plots = [Plot(land_m, earth, 0.7, blur_m=2.0)] if rng.random() < dryness else []
    xs_m = np.cumsum(rng.uniform(25, 55, 12)) - reach_m
    for left_m, right_m in pairwise(xs_m):
        ys_m = np.cumsum(rng.uniform(20, 60, 12)) - reach_m
        for low_m, high_m in pairwise(ys_m):
            field_m = put(shapely.box(left_m, low_m, right_m - 2, high_m - 2), land_m.centroid.coords[0], turn_rad)
            for piece_m in polygons_of(field_m.intersection(land_m).difference(built_m)):
                if piece_m.area > 150 and not piece_m.interiors and rng.random() < 0.8:
                    plots.append(_crop(rng, piece_m, turn_rad))
    return plots


def winding(rng: Generator, start_m: Floats, end_m: Floats) -> LineString:
    shares = np.linspace(0, 1, 16)[:, None]
    aside_m = (end_m - start_m)[::-1] * (1, -1)
    bends = rng.normal(0, 0.05) * np.sin(math.pi * shares) + rng.normal(0, 0.025) * np.sin(math.tau * shares)
    return LineString(start_m + shares * (end_m - start_m) + bends * aside_m)


def road(rng: Generator, line_m: LineString) -> Plot:
    colour, width_m = (_ASPHALT, 4.5) if rng.random() < 0.5 else (_TRACK, 3.2)
    return Plot(line_m.buffer(width_m / 2, quad_segs=2), _near(rng, colour), 1.0)


def yard(rng: Generator, roof_m: Polygon) -> Plot:
    """Trodden ground round a house."""
    shifted_m = translate(roof_m.convex_hull.buffer(rng.uniform(1.0, 4.0), quad_segs=2), *rng.normal(0, 1.5, 2))
    return Plot(shifted_m, _near(rng, (_TRACK, _SAND, _PAVING)[rng.integers(3)]), 1.0, blur_m=rng.uniform(0.3, 1.2))


def patch(rng: Generator, shape_m: Polygon, turn_rad: float) -> Plot:
    """A vegetable bed, a paved court, a sand pit or a pond."""
    kind = rng.integers(5)
    if kind < 2:
        return _crop(rng, shape_m, turn_rad)
    if kind == 2:
        return Plot(shape_m.buffer(-1.8).buffer(1.8), _near(rng, _WATER), 1.0, blur_m=0.4)
    return Plot(shape_m, _near(rng, _PAVING if kind == 3 else _SAND), 1.0)


def put(shape_m: Polygon, spot_m: Floats | tuple[float, ...], turn_rad: float) -> Polygon:
    """As `placed` moves parts."""
    return translate(rotate(shape_m, turn_rad, origin=(0, 0), use_radians=True), *spot_m)


def _crop(rng: Generator, outline_m: Polygon, turn_rad: float) -> Plot:
    across_rad, rows_per_m = turn_rad + rng.integers(2) * math.pi / 2, (rng.random() < 0.7) / rng.uniform(0.9, 2.2)
    rows = rows_per_m * math.cos(across_rad), rows_per_m * math.sin(across_rad)
    return Plot(outline_m, _near(rng, _CROPS[rng.integers(len(_CROPS))]), rng.uniform(0, 0.6), rows, 0.3)


def _near(rng: Generator, colour: Colour) -> Colour:
    red, green, blue = np.multiply(colour, rng.uniform(0.88, 1.12) * rng.uniform(0.96, 1.04, 3))
    return red, green, blue
