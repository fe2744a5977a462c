"""The ground under a camera, from the landmarks round it."""

import numpy as np

from app.geometry.arrays import Floats

_GROUND_REACH_M = 5.0
_FEWEST_ON_GROUND = 25
_GROUND_ROUGHNESS_M = 0.03
_PLAUSIBLE_CHANGE = 0.25  # Ground that would rescale the map by more is not what the range finder saw.


def ground_below(offsets_m: Floats, range_m: float) -> Floats | None:
    """The plane z = a x + b y + c, as (a, b, c), through the points round the spot under a camera."""
    away_m = np.hypot(offsets_m[:, 0], offsets_m[:, 1])
    near = (away_m < max(_GROUND_REACH_M, 2.5 * range_m)) & (
        np.abs(offsets_m[:, 2] + range_m) < _PLAUSIBLE_CHANGE * range_m + 0.12 * away_m
    )
    if near.sum() < _FEWEST_ON_GROUND:
        return None
    terms, heights = np.column_stack([offsets_m[near, :2], np.ones(near.sum())]), offsets_m[near, 2]
    plane = np.array([0.0, 0.0, np.percentile(heights, 30)])
    for spread_m in np.geomspace(0.2, _GROUND_ROUGHNESS_M, 8):
        misfits = (heights - terms @ plane) / spread_m
        weights = (1 + misfits**2) ** -2 / (1 + away_m[near])
        plane = np.linalg.solve(terms.T * weights @ terms + np.diag([1e-2, 1e-2, 1e-9]), terms.T @ (weights * heights))
    on_ground = np.abs(heights - terms @ plane) < 2 * _GROUND_ROUGHNESS_M
    # The foot of a wall is a line, and says nothing of the slope across it.
    if on_ground.sum() < _FEWEST_ON_GROUND or np.linalg.eigvalsh(np.cov(terms[on_ground, :2].T))[0] < 0.3**2:
        return None
    return plane if abs(plane[2] + range_m) < _PLAUSIBLE_CHANGE * range_m else None
