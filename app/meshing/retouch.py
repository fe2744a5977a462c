"""Prepares pictures for the atlas: their colours are levelled, and the sky is painted out along the outline."""

import cv2
import numpy as np
import open3d as o3d

from app.geometry.arrays import Floats, Image, Mask
from app.mapping.rays import rays
from app.mapping.views import DepthMap, View
from app.meshing.sightings import BLACK_LEVEL, Sighting

_SHADING_CELLS = 40  # Across a picture, for the slow changes of brightness that differ between views.
_MAX_SHADING = 0.3
_MAX_SEAM_STEP = 0.25  # In the logarithm. More than that is an edge that two pictures place differently.
_SEAM_BLUR_PX = 4.0
_SEAM_DAMPING = 0.004  # Seam vertices for each pixel. Where they are rarer, the correction fades.
_OVERLAP_PX = 8  # The sky's colour is followed this far into the mesh,
_FRINGE_PX = 3  # and may tint this much more.
_MIN_SKY_BLUE, _MIN_SKY_BLUE_TO_RED = 130, 0.92
_SKY_LEVELS = 28.0
_MIN_SKY_CONTRAST = 40.0


def shading(view: View, sighting: Sighting, exposure: Floats, errors: Floats) -> Floats:
    """Coarse log gains that take out the exposure, and the vignetting and glare that the other views lack."""
    cells = (sighting.pixels + 0.5) / (view.camera.width, view.camera.height) * _SHADING_CELLS
    values = np.column_stack([np.clip(errors, -_MAX_SHADING, _MAX_SHADING), sighting.clear])
    return np.float32(-exposure) - _spread(cells, values, (_SHADING_CELLS, _SHADING_CELLS), 1.5, 0.1)


def log_colours(view: View, log_gains: Floats, pixels: Floats) -> Floats:
    """The colour round each pixel, once the gains are applied."""
    across, down = np.clip(pixels.round().astype(int), 0, (view.camera.width - 1, view.camera.height - 1)).T
    gains = cv2.resize(log_gains, (view.camera.width, view.camera.height))
    return np.log(cv2.blur(view.image, (3, 3))[down, across] + np.float32(BLACK_LEVEL)) + gains[down, across]


def across_seams(view: View, log_gains: Floats, pixels: Floats, steps: Floats) -> Floats:
    """Finer log gains, which also make up the steps in colour that remain at the seams' pixels."""
    size = view.camera.width, view.camera.height
    values = np.column_stack([np.clip(steps, -_MAX_SEAM_STEP, _MAX_SEAM_STEP), np.ones(len(steps))])
    return cv2.resize(log_gains, size) + _spread(pixels + 0.5, values, size, _SEAM_BLUR_PX, _SEAM_DAMPING)


def levelled(picture: Image, log_gains: Floats) -> Image:
    gains = cv2.resize(np.exp(log_gains), picture.shape[1::-1])
    lifted = cv2.multiply(picture + np.float32(BLACK_LEVEL), gains)
    return np.asarray(cv2.subtract(lifted, np.full(3, float(BLACK_LEVEL))[None], dtype=cv2.CV_8U), dtype=np.uint8)


def without_sky(picture: Image, measured: DepthMap, caster: o3d.t.geometry.RaycastingScene) -> Image:
    """A mesh's outline is a little off. Where it takes in the sky, that gets the colour from just inside."""
    image = measured.view.image.astype(np.float32)
    outside = _open_sky(measured, caster).astype(np.uint8)
    if not outside.any():
        return picture
    sky = _nearby_colour(image, outside > 0)[0]
    like_sky = cv2.inRange(cv2.absdiff(image, sky), np.zeros(3), np.full(3, _SKY_LEVELS)) > 0
    for _ in range(_OVERLAP_PX):
        outside |= (cv2.dilate(outside, np.ones((3, 3), np.uint8)) > 0) & like_sky
    fringe = cv2.dilate(outside, np.ones((2 * _FRINGE_PX + 1,) * 2, np.uint8)) > 0
    inner, reached = _nearby_colour(image, ~fringe)
    rows = np.nonzero(fringe & reached)
    contrast, tint = sky[rows] - inner[rows], image[rows] - inner[rows]
    squared = np.sum(contrast**2, axis=1)
    tinted = np.zeros(outside.shape, np.uint8)
    tinted[rows] = 255 * ((squared > _MIN_SKY_CONTRAST**2) & (np.sum(tint * contrast, axis=1) > 0.2 * squared))
    size = picture.shape[1::-1]
    paint = cv2.resize(cv2.convertScaleAbs(inner), size, interpolation=cv2.INTER_NEAREST)
    return np.asarray(cv2.copyTo(paint, cv2.resize(tinted, size), picture.copy()), dtype=np.uint8)


def _open_sky(measured: DepthMap, caster: o3d.t.geometry.RaycastingScene) -> Mask:
    """Bright, blue or neutral, above the horizon, and with neither depth nor mesh."""
    view, pose = measured.view, measured.view.mission_from_camera
    red, _, blue = np.moveaxis(view.image, 2, 0)
    sky = (measured.depth == 0) & (blue > _MIN_SKY_BLUE) & (blue >= _MIN_SKY_BLUE_TO_RED * red)
    sky = cv2.morphologyEx(sky.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)) > 0
    directions = view.camera.rays(np.argwhere(sky)[:, ::-1].astype(float)) @ pose.rotation.T
    if len(directions):
        sky[sky] = (directions[:, 2] > 0) & ~caster.test_occlusions(rays(pose.translation, directions)).numpy()
    return sky


def _nearby_colour(image: Floats, among: Mask) -> tuple[Floats, Mask]:
    """The mean of the pixels `among` that are near, mostly of the nearest; and where there are any."""
    weights = among.astype(np.float32)
    weighted = cv2.merge([image * weights[..., None], weights])
    near, far = (cv2.blur(weighted, (2 * reach_px + 1,) * 2) for reach_px in (_FRINGE_PX, _OVERLAP_PX + 2 * _FRINGE_PX))
    sums = cv2.scaleAdd(near, 100.0, far)
    return sums[..., :3] / np.maximum(sums[..., 3:], np.float32(1e-3)), sums[..., 3] > 1e-3


def _spread(cells: Floats, values: Floats, size: tuple[int, int], blur: float, damping: float) -> Floats:
    """A smooth picture of scattered colours, whose fourth column is their weight. Far from all of them it is 0."""
    across, down = np.clip(cells.astype(int), 0, np.array(size) - 1).T
    sums = np.dstack([np.bincount(down * size[0] + across, column, size[0] * size[1]) for column in values.T])
    blurred = cv2.GaussianBlur(sums.reshape(size[1], size[0], 4).astype(np.float32), (0, 0), blur)
    return blurred[..., :3] / (blurred[..., 3:] + np.float32(damping))
