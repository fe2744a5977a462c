"""How near a path comes to a scene's triangles, or to another path."""

import math

import numpy as np
from scipy.spatial import KDTree

from app.geometry.arrays import Floats

_SPACING_M = 0.04


def least_distance_m(path_m: Floats, triangles_m: Floats) -> float:
    """The path runs straight between its points."""
    from trimesh.triangles import area, closest_point  # Slow to import, and a flying simulator does without it.

    triangles_m = triangles_m[area(triangles_m) > 1e-10]
    if not len(triangles_m):
        return math.inf
    points = KDTree(_evenly(path_m))
    centres_m = triangles_m.mean(axis=1)
    radii_m = np.linalg.norm(triangles_m - centres_m[:, None], axis=-1).max(axis=1)
    gaps_m, nearest = points.query(centres_m)
    least_m = np.linalg.norm(closest_point(triangles_m, points.data[nearest]) - points.data[nearest], axis=1).min()
    for index in np.flatnonzero(gaps_m - radii_m < least_m):
        corners_m = triangles_m[index]
        outside_box_m = points.data - np.clip(points.data, corners_m.min(axis=0), corners_m.max(axis=0))
        if len(near_m := points.data[np.einsum("ij,ij->i", outside_box_m, outside_box_m) < least_m**2]):
            on_it_m = closest_point(np.broadcast_to(corners_m, (len(near_m), 3, 3)), near_m)
            least_m = min(least_m, np.linalg.norm(on_it_m - near_m, axis=1).min())
    return float(least_m)


def least_gap_m(first_m: Floats, second_m: Floats) -> float:
    """Between two paths whose points are of the same moments. The one that ends first stays where it is."""
    moments = np.arange(max(len(first_m), len(second_m)) + 1)
    apart_m = first_m.take(moments, axis=0, mode="clip") - second_m.take(moments, axis=0, mode="clip")
    starts_m, steps_m = apart_m[:-1], np.diff(apart_m, axis=0)
    shares = -np.sum(starts_m * steps_m, axis=1) / np.maximum(np.sum(steps_m**2, axis=1), 1e-12)
    return float(np.linalg.norm(starts_m + shares.clip(0, 1)[:, None] * steps_m, axis=1).min())


def _evenly(path_m: Floats) -> Floats:
    along_m = np.append(0.0, np.cumsum(np.linalg.norm(np.diff(path_m, axis=0), axis=1)))
    marks_m = np.append(np.arange(0, along_m[-1], _SPACING_M), along_m[-1])
    return np.column_stack([np.interp(marks_m, along_m, column) for column in path_m.T])
