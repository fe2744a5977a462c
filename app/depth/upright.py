"""Fits an upright wall to the depth round a plain patch.

A free plane leans out to meet the eaves, and each view leans it differently. An upright one cannot, and it needs only
two edges.
"""

import numpy as np

from app.geometry.arrays import Floats, Ints

_TRIALS, _TRIAL_POINTS = 200, 400
_TRIM_SHARE = 0.08  # Of the depth. Eaves, sills and frames stand this far out from a wall, and never behind it.
# What a point on the patch's rim costs, against 1 for a stray.
_PROUD_COST, _SUNK_COST = 0.6, 3.0
_EXPLAINED_SHARE = 0.85


def upright_wall(columns: Ints, rows: Ints, depths: Floats, zenith: Floats, tolerance: float) -> Floats | None:
    """Inverse depth as a linear function of the pixel, or None if the rim is not that of one wall and its trim.

    `zenith` is the homogeneous pixel towards which upright lines run.
    """
    upright = np.linalg.svd(zenith[None])[2][1:].T
    terms = np.column_stack([columns, rows, np.ones(len(rows))]) * depths[:, None] @ upright  # Times the wall, 1.
    trials = np.linalg.pinv(terms[np.random.default_rng(0).integers(len(terms), size=(_TRIALS, 2))]).sum(axis=2)
    behind = terms[:: len(terms) // _TRIAL_POINTS + 1] @ trials.T - 1
    near_costs = np.where(behind < 0, _PROUD_COST, _SUNK_COST) * np.minimum((behind / tolerance) ** 2, 1)
    wall = trials[np.where(np.abs(behind) < _TRIM_SHARE, near_costs, 1).sum(axis=0).argmin()]
    for _ in range(3):
        weights = np.maximum(1 - ((terms @ wall - 1) / tolerance) ** 2, 0)
        wall = np.linalg.lstsq(terms * weights[:, None], weights)[0]
    behind = terms @ wall - 1
    return upright @ wall if np.mean((behind > -_TRIM_SHARE) & (behind < tolerance)) > _EXPLAINED_SHARE else None
