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


def smoothed(path_m: Floats, reach: int) -> Floats:
    """Each point averaged with so many on either side. The ends stay, and so does a straight line."""
    weights = np.hanning(2 * reach + 3)[1:-1]
    padded_m = np.pad(path_m, ((reach, reach), (0, 0)), mode="reflect", reflect_type="odd")
    return np.column_stack([np.convolve(column, weights / weights.sum(), mode="valid") for column in padded_m.T])
