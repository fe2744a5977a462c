"""Which depths a sweep rules out. Free space needs no exact depth, only proof that nothing nearer fits.

The costs are read before semi-global smoothing, which lends a bar or a pole the depth of what lies behind it.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from app.depth.interface import Bracket
from app.depth.stereo.sweep_engine import Array, Engine
from app.geometry.arrays import Floats

_TIGHT_PX, _WIDE_PX = (3, 5), (21, 5)  # Width and height. A wide window settles a skyline, but would lose a pole.
_MAX_COST = 0.5
_MIN_CONTRAST = 1.2  # Grey levels. A codec's blocks stand still on a blank wall, and would match at infinity.
_MISMATCH_CONTRAST = 3.0
_SLACK_PLANES = 0.6  # Planes are about a pixel apart, and the truth lies between two.


def plausible_planes(engine: Engine, costs: Array) -> Sequence[Array]:
    """`costs` is height x planes x width."""
    rows = costs.reshape(len(costs), -1)
    return engine.plausible(*(engine.blur(rows, window).reshape(costs.shape) for window in (_TIGHT_PX, _WIDE_PX)))


def bracket_of(plausible: Sequence[Array], inverse_depths: Floats, grey: Floats) -> Bracket:
    """`plausible` is from `plausible_planes`, and downloaded. `inverse_depths` rise evenly."""
    best, farthest, nearest = plausible
    step = inverse_depths[1] - inverse_depths[0]
    near = 1 / (inverse_depths + _SLACK_PLANES * step)
    near[-1] = 0  # It may be nearer still.
    far = 1 / np.maximum(inverse_depths - _SLACK_PLANES * step, 1e-9)
    contrast = np.sqrt(np.maximum(cv2.blur(grey * grey, (5, 5)) - cv2.blur(grey, (5, 5)) ** 2, 0))
    matched = (best < _MAX_COST) & (contrast > _MIN_CONTRAST)
    unmatched_far = np.where(contrast > _MISMATCH_CONTRAST, 0, np.inf)
    near_m, far_m = near[nearest] * matched, np.where(matched, far[farthest], unmatched_far)
    return Bracket(near_m.astype(np.float32), far_m.astype(np.float32))
