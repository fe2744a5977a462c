"""Finds where a drone may come down, from two pictures taken straight down a few metres apart.

The plane that most of the picture lies in is fitted first. What is left of each pixel's motion tells its height.
"""

import math
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from app.geometry.arrays import Floats, Image, Mask
from app.geometry.camera import Camera

CELL_M = 0.5
_WIDTH_PX = 640
_FEWEST_MATCHES, _LEAST_SHIFT_PX = 40, 10.0
_ON_PLANE_PX = 0.7
_MISMATCH_LEVELS, _LEAST_TEXTURE_LEVELS = 12.0, 0.8
_STRIDE_PX = 2
_BUMP_M, _BUMP_SHARE = 0.5, 0.02  # Level ground varies by no more within a clearing. The share is of the distance.
_GROUND_PERCENTILE, _ROOF_M = 20, 1.8  # A level place that is so far above the low ground is a roof.


@dataclass(frozen=True, eq=False)
class Relief:
    """Cells under the place of the first picture. Axis 0 runs forward and axis 1 to the left, round the middle cell."""

    highest_m: Floats  # Over the fitted plane. Minus infinity where nothing was measured.
    lowest_m: Floats  # Plus infinity there.
    distance_m: float  # Down to the plane.

    @property
    def places_m(self) -> Floats:
        return CELL_M * (np.moveaxis(np.indices(self.highest_m.shape), 0, -1) - len(self.highest_m) // 2)

    def clear(self, radius_m: float, least_seen: float) -> Mask:
        """The middles of circles of level ground, of which at least this share was measured."""
        reach = math.ceil(radius_m / CELL_M)
        disc = (np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]) * CELL_M <= radius_m).astype(np.uint8)
        seen = np.isfinite(self.highest_m)
        if not seen.any():
            return seen
        seen_share = cv2.filter2D(seen.astype(np.float32), -1, disc / disc.sum(), borderType=cv2.BORDER_CONSTANT)
        top_m, bottom_m = cv2.dilate(self.highest_m, disc), cv2.erode(self.lowest_m, disc)
        bump_m, ground_m = (
            _BUMP_M + _BUMP_SHARE * self.distance_m,
            np.percentile(self.lowest_m[seen], _GROUND_PERCENTILE),
        )
        return (seen_share >= least_seen) & (top_m < bottom_m + bump_m) & (bottom_m < ground_m + _ROOF_M)

    def drop_m(self, place_m: Floats, radius_m: float) -> float:
        """From the camera down to the ground round this place."""
        near = (np.linalg.norm(self.places_m - place_m, axis=-1) <= radius_m) & np.isfinite(self.highest_m)
        return self.distance_m - float(np.median(self.highest_m[near]))


def measure_relief(first: Image, second: Image, camera: Camera, baseline_m: float) -> Relief | None:
    """The top of each picture is ahead. None if they do not show the same textured ground."""
    camera = camera.resized(_WIDTH_PX, round(_WIDTH_PX * camera.height / camera.width))
    here, there = _grey(first, camera), _grey(second, camera)
    if (there_from_here := _plane(here, there)) is None:
        return None
    middle = np.array([camera.cx, camera.cy])
    shift_px = cv2.perspectiveTransform(middle[None, None], there_from_here)[0, 0] - middle
    if (plane_px := math.hypot(*shift_px)) < _LEAST_SHIFT_PX:
        return None
    flow_px, is_sure = _left_over(here, there, there_from_here)
    disparities_px = plane_px + cv2.medianBlur((flow_px @ shift_px / plane_px).astype(np.float32), 3)
    rows, columns = (each[::_STRIDE_PX] for each in np.nonzero(is_sure & (disparities_px > plane_px / 2)))
    depths_m, distance_m = camera.fx * baseline_m / disparities_px[rows, columns], camera.fx * baseline_m / plane_px
    places_m = np.column_stack([camera.cy - rows, camera.cx - columns]) * (depths_m / camera.fx)[:, None]
    reach = math.ceil(distance_m * max(camera.cx, camera.cy) / camera.fx / CELL_M)
    cells = np.round(places_m / CELL_M).astype(int) + reach
    inside = ((cells >= 0) & (cells <= 2 * reach)).all(axis=1)
    highest_m, lowest_m = (np.full((2 * reach + 1,) * 2, side * np.inf, np.float32) for side in (-1, 1))
    heights_m = (distance_m - depths_m[inside]).astype(np.float32)
    np.maximum.at(highest_m, tuple(cells[inside].T), heights_m)
    np.minimum.at(lowest_m, tuple(cells[inside].T), heights_m)
    return Relief(highest_m, lowest_m, distance_m)


def _grey(picture: Image, camera: Camera) -> Image:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
    return cast(Image, cv2.undistort(grey, camera.matrix, np.array(camera.dist)) if any(camera.dist) else grey)


def _plane(here: Image, there: Image) -> Floats | None:
    corners = cv2.goodFeaturesToTrack(here, maxCorners=600, qualityLevel=0.002, minDistance=16)
    if corners is None:
        return None
    shift_px = np.array(cv2.phaseCorrelate(here.astype(np.float32), there.astype(np.float32))[0], np.float32)
    found, tracked, _ = cv2.calcOpticalFlowPyrLK(
        here, there, corners, corners + shift_px, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    if (kept := tracked.ravel() > 0).sum() < _FEWEST_MATCHES:
        return None
    plane, agree = cv2.findHomography(corners[kept], found[kept], cv2.RANSAC, _ON_PLANE_PX)
    return None if plane is None or agree.sum() < _FEWEST_MATCHES else np.asarray(plane, float)


def _left_over(here: Image, there: Image, there_from_here: Floats) -> tuple[Floats, Mask]:
    """Each pixel's motion beyond the plane's, and whether the two pictures bear it out."""
    size, flags = here.shape[::-1], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    laid = cv2.warpPerspective(there, there_from_here, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    overlap = cv2.warpPerspective(np.ones_like(there), there_from_here, size, flags=flags)
    flow_px = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(here, laid, cast(Floats, None))
    pixels = np.dstack(np.meshgrid(*map(np.arange, size))).astype(np.float32)
    levels = here.astype(np.float32)
    differences = cv2.remap(laid, pixels + flow_px, cast(Floats, None), cv2.INTER_LINEAR) - levels
    mismatch = cv2.blur(np.abs(differences - np.median(differences)), (5, 5))
    texture = cv2.blur(np.abs(levels - cv2.blur(levels, (7, 7))), (21, 21))
    in_both = cv2.erode(overlap, np.ones((9, 9), np.uint8), borderValue=0) > 0
    return np.asarray(flow_px), in_both & (mismatch < _MISMATCH_LEVELS) & (texture > _LEAST_TEXTURE_LEVELS)
