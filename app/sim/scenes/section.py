"""A level cut through triangles, as a floor plan shows it."""

import numpy as np

from app.geometry.arrays import Floats


def section_m(triangles_m: Floats, z_m: float) -> Floats:
    """The lines of the cut: N x 2 ends x (x, y)."""
    following_m = np.roll(triangles_m, -1, axis=1)
    is_cut = (triangles_m[..., 2] > z_m) != (following_m[..., 2] > z_m)  # Of each triangle's edges, two or none.
    starts_m, ends_m = triangles_m[is_cut], following_m[is_cut]
    shares = (z_m - starts_m[:, 2:]) / (ends_m[:, 2:] - starts_m[:, 2:])
    return (starts_m + shares * (ends_m - starts_m))[:, :2].reshape(-1, 2, 2)
