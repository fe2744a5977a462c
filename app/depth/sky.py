"""Finds the sky, which has no depth and yet shows that the air is empty.

Colour alone cannot tell it from a white, grey or blue wall. But a wall stands in front of the distance and comes down
past the horizon, while the sky ends on things that are far away.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from app.geometry.arrays import Floats, Image, Ints, Mask
from app.mapping.views import View

FAR_M = 10.0  # What the sky must be seen to lie behind.
_MAX_EDGE = 7  # Levels within 3 x 3 pixels, beyond the even change of a cloud or of haze.
_MIN_LEVEL = 90
_MIN_BRIGHTNESS = 1.1  # Times the ground's. Snow may be brighter than the sky, and then none is found.
_MAX_WARMTH = 0.06  # How far red or green may outdo blue: overcast is grey, and foliage and brick are not.
_BELOW_HORIZON_RAD = math.radians(2.5)  # Allows for the pose's tilt, and for land that falls away.
_FOOT_PX = 7  # So far under the sky's edge a window is clear of it.
_MIN_FAR_COLUMNS = 8
_WALL_MARGIN_PX = 5
_SAME_PLACE_M = 0.3
_SAME_COLOUR = 14
_MIN_SHARED_PX = 40
_BLUE = 1.2  # Times the red. A white ceiling in cold light has less.
_HIGH_M, _HIGH_SHARE = 3.0, 0.01  # Over the camera, and of the picture.


@dataclass(frozen=True, eq=False)
class Sky:
    view: View
    mask: Mask


def find_sky(view: View, clear_m: Floats, before: Sky | None = None) -> Sky:
    """`clear_m` is what stereo has shown. In a turn on the spot it shows nothing, and `before` vouches instead."""
    rises = rises_of(view)
    below = rises < -math.tan(_BELOW_HORIZON_RAD)
    coloured = _sky_coloured(view.image, below)
    count, labels = cv2.connectedComponents((coloured & _smooth(view.image)).astype(np.uint8), connectivity=4)
    patches = np.asarray(labels, np.int32)
    rows, columns = _feet(patches)
    owners = patches[rows, columns]
    far = (clear_m[np.minimum(rows + _FOOT_PX, len(clear_m) - 1), columns] > FAR_M) & ~below[rows, columns]
    proven = np.bincount(owners[far], minlength=count) >= _MIN_FAR_COLUMNS
    if before is not None:
        proven |= np.bincount(patches[_same_as(before, view)], minlength=count) >= _MIN_SHARED_PX
    proven[0] = False
    # A patch that comes down past the horizon is a wall, or sky that merges with one. Only its far columns count.
    walled = np.bincount(patches[below], minlength=count) > 0
    in_column = np.zeros((count, view.camera.width), np.uint8)
    in_column[owners[far], columns[far]] = 1
    in_column[patches[below], np.nonzero(below)[1]] = 0
    clear_of_walls = cv2.erode(in_column, np.ones((1, 2 * _WALL_MARGIN_PX + 1), np.uint8)) > 0
    allowed = proven[:, None] & (clear_of_walls | ~walled[:, None])
    return Sky(view, allowed[patches, np.arange(view.camera.width)] & _joined_to_top(coloured))


def is_open_air(sky: Sky, near_m: Floats) -> bool:
    """A pale ceiling that ends on a far wall looks like overcast sky, but nothing is seen higher than it."""
    if not sky.mask.any():
        return False
    red, _, blue = np.median(sky.view.image[sky.mask], axis=0)
    return bool(blue > _BLUE * red or np.mean(near_m * rises_of(sky.view) > _HIGH_M) > _HIGH_SHARE)


def rises_of(view: View) -> Floats:
    """The height that each pixel's ray gains for a unit of depth."""
    camera, (right, down, ahead) = view.camera, view.mission_from_camera.rotation[2]
    across = (np.arange(camera.width) - camera.cx) / camera.fx
    return right * across + down * (np.arange(camera.height)[:, None] - camera.cy) / camera.fy + ahead


def _sky_coloured(image: Image, below: Mask) -> Mask:
    red, green, blue = cv2.split(image)
    ground = np.percentile(green[below][::5], 25) if below.any() else 0.0
    bright = blue > max(_MIN_LEVEL, _MIN_BRIGHTNESS * ground)
    return bright & (np.maximum(red, green) < blue * np.float32(1 + _MAX_WARMTH))


def _smooth(image: Image) -> Mask:
    levels = image.astype(np.float32)
    red, green, blue = cv2.split(cv2.absdiff(levels, cv2.blur(levels, (5, 5))))
    return cv2.dilate(np.maximum(np.maximum(red, green), blue), np.ones((2, 2), np.uint8)) < _MAX_EDGE / 2


def _feet(patches: Ints) -> tuple[Ints, Ints]:
    """The rows and columns at which a patch ends, going down."""
    rows, columns = np.nonzero((patches[:-1] > 0) & (patches[1:] != patches[:-1]))
    return rows, columns


def _joined_to_top(mask: Mask) -> Mask:
    count, labels = cv2.connectedComponents(mask.astype(np.uint8))
    parts = np.asarray(labels, np.int32)
    return mask & (np.bincount(parts[0], minlength=count) > 0)[parts]


def _same_as(before: Sky, view: View) -> Mask:
    """The pixels that were sky a moment ago, from the same place, and still have its colour."""
    now_from_then = view.mission_from_camera.inverse() @ before.view.mission_from_camera
    if np.linalg.norm(now_from_then.translation) > _SAME_PLACE_M or now_from_then.rotation[2, 2] < 0.5:
        return np.zeros(view.image.shape[:2], bool)
    turn = view.camera.matrix @ now_from_then.rotation @ np.linalg.inv(before.view.camera.matrix)
    size = (view.camera.width, view.camera.height)
    inner = cv2.erode(before.mask.astype(np.uint8), np.ones((5, 5), np.uint8))
    was_sky = cv2.warpPerspective(inner, turn, size, flags=cv2.INTER_NEAREST) > 0
    change = cv2.absdiff(cv2.warpPerspective(before.view.image, turn, size), view.image)
    return was_sky & (change.max(axis=2) < _SAME_COLOUR)
