"""The outlines that the planner trains on (the paper's Figure 6), those it never sees, and their clouds."""

import numpy as np
import shapely
from shapely import Point, Polygon, affinity, box

from app.geometry.arrays import Floats

_SPACING_M = 0.08  # As the mapper thins its cloud.
_FEWEST_STACKED, _MOST_STACKED = 2, 40  # A kerb, and a wall of three metres.
_ROUGHEST_M = 0.04
_FLOATER_SHARE = 0.002
_FLOATER_SPREAD_M = 0.5

# The paper draws its eight without dimensions.
TRAINING_OUTLINES = {
    "L": Polygon([(0, 0), (3, 0), (3, 6), (8, 6), (8, 9), (0, 9)]),
    "U": Polygon([(0, 0), (12, 0), (12, 8), (9.5, 8), (9.5, 2.5), (2.5, 2.5), (2.5, 8), (0, 8)]),
    "horizontal rectangle": box(0, 0, 8, 3),
    "vertical rectangle": box(0, 0, 2, 3.5),
    "T": Polygon([(3.5, 0), (6.5, 0), (6.5, 6), (10, 6), (10, 9), (0, 9), (0, 6), (3.5, 6)]),
    "trapezoid": Polygon([(0, 0), (8, 0), (6, 4), (2, 4)]),
    "convex polygon": Polygon([(1, 0), (5, 0.5), (7, 4), (3, 6.5), (-0.5, 3.5)]),
    "concave polygon": Polygon([(0, 0), (5, 2.5), (10, 0), (8.5, 7), (5, 5.5), (1, 8)]),
}


def circle(random: np.random.Generator) -> Polygon:
    return Point(0, 0).buffer(random.uniform(1.5, 6.0), quad_segs=32)


def letter_e(random: np.random.Generator) -> Polygon:
    """Its two recesses are 1.5 to 4.2 m wide, so the planner must enter some and pass others."""
    solid = box(0, 0, 1, 1).difference(box(0.3, 0.1, 1, 0.45)).difference(box(0.3, 0.55, 1, 0.9))
    return affinity.scale(solid, random.uniform(4.0, 9.0), random.uniform(4.3, 12.0))


UNSEEN_OUTLINES = {"circle": circle, "E": letter_e}


def surface_points(outline_m: Polygon, random: np.random.Generator) -> Floats:
    """The outline's walls as a flight measures them, seen from above: each spot holds a stack of points."""
    along_m = np.arange(0, outline_m.length, _SPACING_M)
    spots_m = shapely.get_coordinates(shapely.line_interpolate_point(outline_m.exterior, along_m))
    stacked = np.exp(random.uniform(np.log(_FEWEST_STACKED), np.log(_MOST_STACKED)))
    points_m = np.repeat(spots_m, random.poisson(stacked, len(spots_m)), axis=0)
    floats = random.random((len(points_m), 1)) < _FLOATER_SHARE
    spread_m = np.where(floats, _FLOATER_SPREAD_M, random.uniform(0, _ROUGHEST_M))
    return np.asfortranarray(points_m + spread_m * random.standard_normal(points_m.shape), dtype=np.float32)
