"""How wide a picture's strongest edges are."""

import math
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from app.geometry.arrays import Floats

_SIDE_PX = 480
_PROBE_SIGMA_PX = 1.5
_PROBE_REACH_PX = 5
_EDGE_SHARE = 0.003


def blur_px(path: Path) -> float:
    """The standard deviation of the blur in its worst direction, with the picture shrunk to 480 pixels."""
    with PIL.Image.open(path) as picture:
        shrink = min(1.0, _SIDE_PX / max(picture.size))
        size = (math.ceil(picture.width * shrink), math.ceil(picture.height * shrink))
        picture.draft("L", size)  # A JPEG decodes much faster to a smaller size.
        grey = cv2.resize(np.asarray(picture.convert("L")), size, interpolation=cv2.INTER_AREA).astype(np.float32)
    return max(_blur_along_px(grey, down, across) for down, across in ((1, 0), (0, 1), (1, 1), (1, -1)))


def _blur_along_px(grey: Floats, down: int, across: int) -> float:
    """More blur flattens a sharp edge by much and a soft one by little, whatever their contrast."""
    steps = np.arange(-_PROBE_REACH_PX, _PROBE_REACH_PX + 1)
    probe = np.zeros((len(steps), len(steps)), np.float32)
    probe[_PROBE_REACH_PX + down * steps, _PROBE_REACH_PX + across * steps] = np.exp(
        -0.5 * (steps / _PROBE_SIGMA_PX) ** 2
    )
    slopes = (grey - np.roll(grey, (down, across), axis=(0, 1)))[1:-1, 1:-1]
    flattened = cv2.filter2D(slopes, -1, probe / probe.sum())
    before, after = (np.quantile(np.abs(each[::3, ::3]), 1 - _EDGE_SHARE) for each in (slopes, flattened))
    kept = min(float(after / before), 0.99) if before else 0.0
    return _PROBE_SIGMA_PX * kept / math.sqrt(1 - kept**2)
