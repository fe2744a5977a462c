"""How far each pixel's ray is surely empty: what stereo allows, carried over plain ground, plain walls and sky."""

import cv2
import numpy as np
from numba import njit

from app.depth.interface import Bracket
from app.depth.plain import guess_plain
from app.depth.sky import Sky, find_sky, is_open_air, rises_of
from app.geometry.arrays import Floats, Image, Mask
from app.geometry.flight_plan import LOWEST_ROOF_M
from app.geometry.pose import camera_tilt_down_rad
from app.mapping.views import DepthMap, View

SKY_M = 9.0  # Further off, a pole is too thin to darken a pixel of sky.
_OVERHEAD_M = 0.5  # Less than the headroom that the drone already has.
_MAX_M = 12.0
_DEPTH_SHARE = 0.95  # Of a measured depth: its own error, and the map's in scale.
_MAX_SPECK_PX = 7  # A longer hole may be a pole or a bar.
_SEED_PX = 5
_SAME_GROUND = 0.2  # How far a colour may stray, as a share of it.
_FAR_GROUND_M = 6.0
_SKYLINE_PX = 21
_HORIZON_RISES = (-0.12, 0.06)
_BAR_LEVELS = 20
_PLAIN_SHARE = 0.75  # Of the depth of a plain patch's frame. It may bulge, like a tank.
_PLANE_TOLERANCE = 0.03
_STEEP_RAD = np.radians(25)  # Seen from further above, a wall comes nearer on its way up the picture.

_compiled = njit(cache=True, nogil=True, error_model="numpy")


def clear_range(
    view: View, bracket: Bracket | None, measured_m: Floats, before: Sky | None, may_be_indoors: bool = False
) -> tuple[Floats, Sky]:
    """`measured_m` need not be confirmed: it only ever shortens a ray. With no bracket, only sky is found."""
    bracket = bracket_for(view, bracket)
    near_m, far_m = bracket.near, bracket.far
    rises = rises_of(view)
    clear_m = without_specks(np.minimum(near_m, _MAX_M))
    if camera_tilt_down_rad(view.mission_from_camera) < _STEEP_RAD:
        _carry_up_ground(clear_m, far_m, np.asarray(cv2.blur(view.image, (3, 1)), np.uint8), rises)
    sky = find_sky(view, clear_m, before)
    clear_m = np.where(sky.mask, np.maximum(clear_m, np.float32(SKY_M / _DEPTH_SHARE)), clear_m)
    clear_m = np.maximum(clear_m, _before_plain_walls(DepthMap(view, measured_m)))
    clear_m = without_specks(_across_skyline(clear_m, far_m, sky, rises))
    if may_be_indoors and not is_open_air(sky, near_m):
        under_roof_m = max(LOWEST_ROOF_M - float(view.mission_from_camera.translation[2]), _OVERHEAD_M)
        near_sky = cv2.dilate(sky.mask.astype(np.uint8), np.ones((_SKYLINE_PX, _SKYLINE_PX), np.uint8)) > 0
        np.minimum(clear_m, np.maximum(under_roof_m / np.maximum(rises, 1e-3), near_m), out=clear_m, where=near_sky)
    np.minimum(clear_m, measured_m, out=clear_m, where=measured_m > 0)
    return clear_m * np.float32(_DEPTH_SHARE), sky


def bracket_for(view: View, bracket: Bracket | None) -> Bracket:
    """At the view's size. None allows every depth."""
    size = (view.camera.width, view.camera.height)
    if bracket is None:
        return Bracket(np.zeros(size[::-1], np.float32), np.full(size[::-1], np.inf, np.float32))
    near_m, far_m = (cv2.resize(each, size, interpolation=cv2.INTER_NEAREST) for each in (bracket.near, bracket.far))
    return Bracket(np.asarray(near_m, np.float32), np.asarray(far_m, np.float32))


def without_specks(clear_m: Floats) -> Floats:
    """Levels each dip that is short in every direction. A long thin one stays."""
    diagonal = np.eye(_MAX_SPECK_PX + 2, dtype=np.uint8)
    lines = (np.ones((1, len(diagonal)), np.uint8), np.ones((len(diagonal), 1), np.uint8), diagonal, diagonal[::-1])
    return np.minimum.reduce([cv2.morphologyEx(clear_m, cv2.MORPH_CLOSE, line.copy()) for line in lines])


def _before_plain_walls(measured: DepthMap) -> Floats:
    """Only where a plain patch is framed by measured edges. One that fills the picture stays unknown."""
    return np.minimum(guess_plain(measured, _PLANE_TOLERANCE).depth, _MAX_M) * np.float32(_PLAIN_SHARE)


def _across_skyline(clear_m: Floats, far_m: Floats, sky: Sky, rises: Floats) -> Floats:
    """Flying sideways shows no depth on a level edge, or on the plain strip of a far field.

    At the horizon and under the sky, these take the nearer of what lies above and below. A strip that is darker or
    lighter than both may be a bar, and stays as it is unless it has the ground's colour.
    """
    upright = np.ones((_SKYLINE_PX, 1), np.uint8)
    grey = cv2.blur(cv2.cvtColor(sky.view.image, cv2.COLOR_RGB2GRAY), (9, 1))
    ridge = np.maximum(*(cv2.morphologyEx(grey, kind, upright) for kind in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)))
    at_horizon = (rises > _HORIZON_RISES[0]) & (rises < _HORIZON_RISES[1])
    on_skyline = at_horizon | (cv2.dilate(sky.mask.astype(np.uint8), upright) > 0)
    on_skyline &= (ridge < _BAR_LEVELS) | _like_far_ground(sky.view.image, clear_m, rises)
    bridged_m = cv2.morphologyEx(clear_m, cv2.MORPH_CLOSE, upright)
    return np.where(on_skyline & (far_m >= bridged_m), bridged_m, clear_m)


def _like_far_ground(image: Image, clear_m: Floats, rises: Floats) -> Mask:
    ground = image[(rises < _HORIZON_RISES[0]) & (clear_m > _FAR_GROUND_M)]
    if not len(ground):
        return np.zeros(clear_m.shape, bool)
    low, high = np.median(ground, axis=0) * (1 - _SAME_GROUND), np.percentile(ground, 85, axis=0) * (1 + _SAME_GROUND)
    return (cv2.inRange(image, low, high) > 0) & (rises < 0)


@_compiled
def _carry_up_ground(clear_m: Floats, far_m: Floats, image: Image, rises: Floats) -> None:
    """Ground that goes on up the picture in the same colour only gets further away."""
    height, width = clear_m.shape
    colour = np.zeros(3)
    for x in range(width):
        reach_m, run = 0.0, 0
        for y in range(height - 1, -1, -1):
            if rises[y, x] > 0:
                break
            run = run + 1 if far_m[y, x] > 0 and clear_m[y, x] > 0.7 * min(far_m[y, x], _MAX_M) else 0
            if run >= _SEED_PX:
                # From a little lower, since a window lends its depth to the first pixels of what it touches.
                reach_m = clear_m[y + _SEED_PX - 1, x]
                for channel in range(3):
                    colour[channel] = image[y + _SEED_PX - 1, x, channel]
            elif run == 0:
                for channel in range(3):
                    if abs(image[y, x, channel] - colour[channel]) > _SAME_GROUND * colour[channel]:
                        reach_m = 0.0
                if far_m[y, x] < reach_m:
                    reach_m = 0.0
                clear_m[y, x] = max(clear_m[y, x], reach_m)
