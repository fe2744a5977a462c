"""The paper's distance module (3.2.4): how far a cloud is from the drone, once the ground is out of it."""

import math
from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats

NEIGHBOURS = 30
GROUND_MARGIN_M = 0.2

_GROUND_BAND_M = 0.1  # Ground points lie this near their plane.
_STEEPEST_GROUND = math.tan(math.radians(12))
_GROUND_OFFSET_M = 0.4  # The origin is on the ground, so the plane passes it within this.
_GROUND_CELL_M = 0.5
_PLANES_TRIED = 200
_POINTS_SCORED = 2000


@dataclass(frozen=True, eq=False)
class Distance:
    mean_m: float  # Over the neighbours that the filter kept.
    nearest_m: Floats  # The position of the nearest of those.
    kept: int


def measure_distance(points_m: Floats, position_m: Floats | tuple[float, float]) -> Distance | None:
    """Measures to the 30 nearest of N x 2 points, less outliers by the IQR rule. None if there are fewer."""
    if len(points_m) < NEIGHBOURS:
        return None
    # The cloud changes after two queries, so one pass over it is cheaper than building the paper's k-d tree.
    squares = (points_m[:, 0] - position_m[0]) ** 2 + (points_m[:, 1] - position_m[1]) ** 2
    neighbours = np.argpartition(squares, NEIGHBOURS - 1)[:NEIGHBOURS]
    neighbours = neighbours[np.argsort(squares[neighbours])]
    distances_m = np.sqrt(squares[neighbours], dtype=float)
    first, third = np.interp([0.25 * (NEIGHBOURS - 1), 0.75 * (NEIGHBOURS - 1)], np.arange(NEIGHBOURS), distances_m)
    reach_m = 1.5 * (third - first)
    kept = np.flatnonzero((distances_m >= first - reach_m) & (distances_m <= third + reach_m))
    return Distance(
        mean_m=float(distances_m[kept].mean()),
        nearest_m=points_m[neighbours[kept[0]]].astype(float),
        kept=len(kept),
    )


def above_ground(points_m: Floats) -> Floats:
    """Those of N x 3 points in the mission frame that stand clear of the ground."""
    points_m = points_m[np.isfinite(points_m).all(axis=1)]
    return points_m[points_m[:, 2] - _plan_rows(points_m) @ fit_ground(points_m) > GROUND_MARGIN_M]


def fit_ground(points_m: Floats) -> Floats:
    """The ground as (a, b, c) in z = a x + b y + c. Where the cloud shows none, it is z = 0."""
    if len(points_m) < NEIGHBOURS:
        return np.zeros(3)
    random = np.random.default_rng(0)  # The same cloud must give the same flight.
    triples = random.choice(_lowest_in_each_cell(points_m), (_PLANES_TRIED, 3))
    planes = (np.linalg.pinv(_plan_rows(triples)) @ triples[..., 2:])[..., 0]
    planes = np.vstack([np.zeros(3), *filter(_could_be_ground, planes)])

    sample_m = random.choice(points_m, _POINTS_SCORED)
    rows = _plan_rows(sample_m)
    heights_m = sample_m[:, 2] - planes @ rows.T
    # Nothing lies under the ground, which tells it from a low deck or a slice through the walls.
    scores = (np.abs(heights_m) < _GROUND_BAND_M).sum(axis=1) - (heights_m < -_GROUND_BAND_M).sum(axis=1)
    plane = planes[scores.argmax()]
    for _ in range(3):
        heights_m = sample_m[:, 2] - rows @ plane
        near = np.abs(heights_m) < _GROUND_BAND_M
        refined = plane + np.linalg.lstsq(rows[near], heights_m[near])[0]
        if _could_be_ground(refined):
            plane = refined
    return plane


def _could_be_ground(plane: Floats) -> bool:
    return math.hypot(plane[0], plane[1]) <= _STEEPEST_GROUND and abs(plane[2]) <= _GROUND_OFFSET_M


def _lowest_in_each_cell(points_m: Floats) -> Floats:
    """A wall holds far more points than the ground at its foot, but covers few cells."""
    rising_m = points_m[np.argsort(points_m[:, 2])]
    cells = np.floor(rising_m[:, :2] / _GROUND_CELL_M)
    return rising_m[np.unique(cells[:, 0] + 1j * cells[:, 1], return_index=True)[1]]


def _plan_rows(points_m: Floats) -> Floats:
    """(x, y, 1) for each point."""
    return np.concatenate([points_m[..., :2], np.ones((*points_m.shape[:-1], 1))], axis=-1)
