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
_FEATURES, _FEWEST_GROWN, _LEAST_GROWTH = 2500, 15, 1.25
_SUNK_PX, _RAISED_PX = 16, 64  # The second reaches half-way up to the drone.
_LEAST_TEXTURE_LEVELS = 0.8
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


def measure_relief(
    first: Image, second: Image, camera: Camera, baseline_m: float, distance_m: float | None = None
) -> Relief | None:
    """The top of each picture is ahead. None if they do not show the same textured ground.

    GPS measures a short baseline badly, so a `distance_m` to the ground that is known otherwise takes its place.
    """
    camera = _shrunk(camera)
    here, there = _grey(first, camera), _grey(second, camera)
    if (there_from_here := _plane(here, there)) is None:
        return None
    middle = np.array([camera.cx, camera.cy])
    shift_px = cv2.perspectiveTransform(middle[None, None], there_from_here)[0, 0] - middle
    if (plane_px := math.hypot(*shift_px)) < _LEAST_SHIFT_PX:
        return None
    disparities_px = plane_px + _beyond_plane_px(here, there, there_from_here, shift_px)
    rows, columns = (each[::_STRIDE_PX] for each in np.nonzero(disparities_px > plane_px / 2))
    distance_m = distance_m or camera.fx * baseline_m / plane_px
    depths_m = distance_m * plane_px / disparities_px[rows, columns]
    places_m = np.column_stack([camera.cy - rows, camera.cx - columns]) * (depths_m / camera.fx)[:, None]
    reach = math.ceil(distance_m * max(camera.cx, camera.cy) / camera.fx / CELL_M)
    cells = np.round(places_m / CELL_M).astype(int) + reach
    inside = ((cells >= 0) & (cells <= 2 * reach)).all(axis=1)
    highest_m, lowest_m = (np.full((2 * reach + 1,) * 2, side * np.inf, np.float32) for side in (-1, 1))
    heights_m = (distance_m - depths_m[inside]).astype(np.float32)
    np.maximum.at(highest_m, tuple(cells[inside].T), heights_m)
    np.minimum.at(lowest_m, tuple(cells[inside].T), heights_m)
    return Relief(highest_m, lowest_m, distance_m)


def distance_after_m(high: Image, low: Image, camera: Camera, sunk_m: float) -> float | None:
    """From the lower picture to the ground, by how much that has grown in it. The lens need not be known."""
    camera, finder = _shrunk(camera), cv2.ORB.create(_FEATURES, fastThreshold=5)
    halved = cv2.resize(_grey(low, camera), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    (corners, looks), (low_corners, low_looks) = (
        finder.detectAndCompute(grey, cast(Image, None)) for grey in (_grey(high, camera), halved)
    )
    if min(len(corners), len(low_corners)) < _FEWEST_GROWN:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(looks, low_looks)
    pairs = np.array([(corners[each.queryIdx].pt, low_corners[each.trainIdx].pt) for each in matches])
    if len(pairs) < _FEWEST_GROWN:
        return None
    low_from_high, agree = cv2.estimateAffinePartial2D(pairs[:, 0].copy(), pairs[:, 1].copy())
    if low_from_high is None or agree.sum() < _FEWEST_GROWN:
        return None
    growth = 2 * math.hypot(*low_from_high[0, :2])
    return sunk_m / (growth - 1) if growth > _LEAST_GROWTH else None


def _shrunk(camera: Camera) -> Camera:
    return camera.resized(_WIDTH_PX, round(_WIDTH_PX * camera.height / camera.width))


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


def _beyond_plane_px(here: Image, there: Image, there_from_here: Floats, shift_px: Floats) -> Floats:
    """How much further than the plane each pixel has moved. NaN where that is not sure."""
    size, backwards = here.shape[::-1], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    middle = (size[0] - 1) / 2, (size[1] - 1) / 2
    # The matcher wants all to move to the left.
    turn = np.vstack(
        [cv2.getRotationMatrix2D(middle, math.degrees(math.atan2(-shift_px[1], -shift_px[0])), 1), (0, 0, 1)]
    )
    there_from_turned = there_from_here @ np.linalg.inv(turn)
    left, right = (
        cv2.warpPerspective(here, turn, size),
        cv2.warpPerspective(there, there_from_turned, size, flags=backwards),
    )
    matcher = cv2.StereoSGBM.create(
        -_SUNK_PX,
        _SUNK_PX + _RAISED_PX,
        5,
        P1=200,
        P2=800,
        disp12MaxDiff=1,
        uniquenessRatio=10,
        speckleWindowSize=40,
        speckleRange=1,
    )
    matched_px = matcher.compute(left, right).astype(np.float32) / 16
    beyond_px = cv2.warpPerspective(matched_px, turn, size, flags=cv2.WARP_INVERSE_MAP, borderValue=-np.inf)
    overlap = cv2.warpPerspective(np.ones_like(there), there_from_here, size, flags=backwards)
    levels = here.astype(np.float32)
    has_texture = cv2.blur(np.abs(levels - cv2.blur(levels, (7, 7))), (21, 21)) > _LEAST_TEXTURE_LEVELS
    in_both = cv2.erode(overlap, np.ones((9, 9), np.uint8), borderValue=0) > 0
    return np.where(in_both & has_texture & (beyond_px > -_SUNK_PX), beyond_px, np.nan)
