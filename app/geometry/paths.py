"""Paths as rows of points, in two or three dimensions."""

import math

import numpy as np

from app.geometry.arrays import Floats


def lengths_along_m(path_m: Floats) -> Floats:
    """From the first point to each."""
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(path_m, axis=0), axis=1))])


def resampled(path_m: Floats, spacing_m: float) -> Floats:
    """Evenly spaced points, no further apart than this, with both ends kept."""
    along_m = lengths_along_m(path_m)
    wanted_m = np.linspace(0, along_m[-1], math.ceil(along_m[-1] / spacing_m) + 1)
    return np.column_stack([np.interp(wanted_m, along_m, column) for column in path_m.T])
