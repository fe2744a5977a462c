"""Guesses the depth of plain patches in one picture, from a plane through the depth measured along their edges."""

import cv2
import numpy as np
from scipy import ndimage

from app.depth.upright import upright_wall
from app.geometry.arrays import Floats, Image, Ints, Mask
from app.mapping.views import DepthMap, View

_MAX_CONTRAST = 6  # Levels within 3 x 3 pixels, in any colour.
_NECK_PX = 5  # Patches that join by less than this are separate.
_MIN_UNKNOWN_SHARE = 1e-3  # Of the picture.
_EDGE_PX = 2  # An edge's blur keeps a patch this far from its true outline.
_RIM_PX = 4
_MIN_RIM_POINTS = 40
_PLANES = 2  # A patch may run round a corner.
_TRIALS, _TRIAL_POINTS = 150, 400
_MIN_OUTLINE_SHARE = 0.3  # Of the patch's outline, that must lie on a plane,
_MIN_FRAMED_SHARE = 0.62  # and of the outline of what that plane fills. Two edges of a square are not enough.
_WALL_RIM_SHARE, _WALL_ON_PLANE_SHARE = 0.45, 0.15  # Of the outline: with any depth, and with the wall's.
_LEANING_LEAD = 0.25  # A leaning plane that meets so much more of the outline is a windscreen or a roof.
_BLACK, _BURNT_OUT = 20, 248  # Such a patch shows nothing, and may as well be a gap.
_MIN_FILLED_SHARE = 0.5  # Of a patch that runs out of the picture. With less it is backdrop.
_MIN_BACKDROP_SHARE = 5e-3
_BACKDROP_LEVELS = 8


def guess_plain(measured: DepthMap, tolerance: float, *, level: bool = False) -> DepthMap:
    """Depth for unmeasured plain patches, and for nothing else. Other views must still confirm it.

    If the map is `level`, its z is truly up, and each patch is first tried as an upright wall.
    """
    image, depth = measured.view.image, measured.depth
    patches = _plain_patches(image)
    unknown = np.bincount(patches[depth == 0], minlength=patches.max() + 1)
    guess, backdrop, filled = np.zeros_like(depth), np.zeros(depth.shape, bool), []
    for label, box in enumerate(ndimage.find_objects(patches), 1):
        if unknown[label] < _MIN_UNKNOWN_SHARE * depth.size:
            continue
        window = tuple(slice(max(side.start - _RIM_PX - 1, 0), side.stop + _RIM_PX + 1) for side in box)
        patch = patches[window] == label
        colour = np.median(image[window][patch][::7], axis=0)
        if colour.max() < _BLACK or colour.min() > _BURNT_OUT:
            continue
        like_sky = patch[0].any() and colour[2] >= max(colour[0], np.median(image[::4, ::4]))
        planes = np.zeros_like(depth[window])
        if level and not like_sky:
            planes = _wall(patch, depth[window], _zenith(measured.view, window), tolerance)
        if not (like_sky or planes.any()):
            planes = _planes(patch, depth[window], tolerance)
        if np.mean(planes[patch] > 0) > (_MIN_FILLED_SHARE if _meets_border(patch) else 0):
            filled.append((window, colour, planes))
        elif _meets_border(patch) and unknown[label] > _MIN_BACKDROP_SHARE * depth.size:
            backdrop[window] |= patch
    # The sky seen through an opening is framed as neatly as any wall, but has the colour of the open sky.
    backdrop_colours = image[backdrop][::11]
    for window, colour, planes in filled:
        if not np.any(np.abs(backdrop_colours - colour).max(axis=1) < _BACKDROP_LEVELS):
            np.copyto(guess[window], planes, where=planes > 0)
    return DepthMap(measured.view, guess * (depth == 0))


def _plain_patches(image: Image) -> Ints:
    contrast = cv2.morphologyEx(cv2.blur(image, (3, 3)), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    plain = cv2.inRange(contrast, np.zeros(3), np.full(3, float(_MAX_CONTRAST)))
    plain = cv2.morphologyEx(plain, cv2.MORPH_OPEN, np.ones((_NECK_PX, _NECK_PX), np.uint8))
    return np.asarray(cv2.connectedComponents(plain, connectivity=4)[1], dtype=np.int32)


def _zenith(view: View, window: tuple[slice, ...]) -> Floats:
    across, down, ahead = view.camera.matrix @ view.mission_from_camera.rotation[2]
    return np.array([across - window[1].start * ahead, down - window[0].start * ahead, ahead])


def _wall(patch: Mask, depth: Floats, zenith: Floats, tolerance: float) -> Floats:
    """The depth of the whole patch if it is one upright wall; otherwise 0."""
    inner = ~_grown(~patch, 1)
    outline, rim = patch & ~inner, _grown(patch, _RIM_PX) & ~inner & (depth > 0)
    rows, columns = np.mgrid[: depth.shape[0], : depth.shape[1]]
    guess = np.zeros_like(depth)
    if np.count_nonzero(rim) < _MIN_RIM_POINTS or np.mean(_grown(rim, _RIM_PX)[outline]) < _WALL_RIM_SHARE:
        return guess
    wall = upright_wall(columns[rim], rows[rim], depth[rim], zenith, tolerance)
    if wall is None:
        return guess

    def outline_share(inverse_depth: Floats) -> float:
        return float(np.mean(_grown(rim & (np.abs(inverse_depth * depth - 1) < tolerance), _RIM_PX)[outline]))

    free = _fit(columns[rim], rows[rim], depth[rim], tolerance)
    inverse_depth, leaning = (across * columns + down * rows + offset for across, down, offset in (wall, free))
    if outline_share(inverse_depth) > max(_WALL_ON_PLANE_SHARE, outline_share(leaning) - _LEANING_LEAD):
        span = _grown(patch, _EDGE_PX) & (inverse_depth > 0)
        guess[span] = 1 / inverse_depth[span]
    return guess


def _planes(patch: Mask, depth: Floats, tolerance: float) -> Floats:
    """The depth of each plane that frames part of the patch; elsewhere 0."""
    inner = ~_grown(~patch, 1)
    outline, rim = patch & ~inner, _grown(patch, _RIM_PX) & ~inner & (depth > 0)
    guess = np.zeros_like(depth)
    rows, columns = np.mgrid[: depth.shape[0], : depth.shape[1]]
    for _ in range(_PLANES):
        if np.count_nonzero(rim) < _MIN_RIM_POINTS:
            break
        across, down, offset = _fit(columns[rim], rows[rim], depth[rim], tolerance)
        inverse_depth = across * columns + down * rows + offset
        on_plane = rim & (np.abs(inverse_depth * depth - 1) < tolerance)
        supported = _grown(on_plane, _RIM_PX)
        if np.count_nonzero(supported & outline) <= _MIN_OUTLINE_SHARE * np.count_nonzero(outline):
            break
        span = _hull(on_plane) & _grown(patch, _EDGE_PX) & (inverse_depth > 0) & (guess == 0)
        frame = span & _grown(~span, 1)
        if np.count_nonzero(supported & frame) > _MIN_FRAMED_SHARE * np.count_nonzero(frame):
            guess[span] = 1 / inverse_depth[span]
        rim &= ~on_plane
    return guess


def _fit(columns: Ints, rows: Ints, depths: Floats, tolerance: float) -> Floats:
    """Inverse depth as a linear function of the pixel, by RANSAC. Whatever stands in front or behind is left out."""
    terms = np.column_stack([columns, rows, np.ones(len(rows))]) * depths[:, None]  # Times the plane, each is 1.
    trials = np.linalg.pinv(terms[np.random.default_rng(0).integers(len(terms), size=(_TRIALS, 3))]).sum(axis=2)
    misses = np.abs(terms[:: len(terms) // _TRIAL_POINTS + 1] @ trials.T - 1)
    plane = trials[np.argmin(np.minimum(misses, tolerance).sum(axis=0))]
    for _ in range(3):
        weights = np.maximum(1 - ((terms @ plane - 1) / tolerance) ** 2, 0)
        plane = np.linalg.lstsq(terms * weights[:, None], weights)[0]
    return plane


def _hull(mask: Mask) -> Mask:
    corners = cv2.convexHull(np.argwhere(mask)[:, ::-1].astype(np.int32))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), corners, (1,)) > 0


def _grown(mask: Mask, reach_px: int) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * reach_px + 1,) * 2, np.uint8)) > 0


def _meets_border(patch: Mask) -> bool:
    """A patch's window has a margin, except at the picture's border."""
    return bool(patch[[0, -1]].any() or patch[:, [0, -1]].any())
