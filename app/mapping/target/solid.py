"""The voxels that the target presumably fills: what was measured, and the unknown space that goes with it."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.scan_plan import ScanPlan
from app.mapping.target.evidence import Evidence
from app.mapping.target.finding import Footprint

FOOT_M = 0.1  # Below this, a surface counts as ground.
RIM = 3  # Empty voxels round the solid, so that a neighbour can be looked up without a check.

_ON_WHEELS_M = 0.7  # Unknown space may be the target though there is a gap this high beneath it.
_TOP_VOXELS = 3  # Fewer than this above the rest are strays.
_TALL_M = 0.4  # Columns that end this near to the top tell whether it was seen.
_TOP_SEEN_SHARE = 0.6
_HIDDEN_HEIGHT_SHARE, _LEAST_HIDDEN_M = 0.9, 0.5  # A thing whose top is out of sight is as likely twice as tall as not.
_PART_VOXELS = 6
_PIT_LAYERS = 2
_PIT_COLUMNS = 12
_FLOOR_SHARE = 0.3
_FIN = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_CROSS = ndimage.generate_binary_structure(2, 1)


@dataclass(frozen=True, eq=False)
class Solid:
    """A box out of the evidence's grid, which starts at the voxel `corner`. It may overhang the grid by `RIM`."""

    corner: Ints
    filled: Mask
    heights_m: Floats  # Of each voxel's centre over the ground. Minus infinity in a wall behind the target.
    footprint: Mask  # The columns that are measured or surely solid.
    measured_top_m: float
    top_seen: bool


def presume_solid(
    evidence: Evidence, found: Footprint, voxels: Ints, points_m: Floats, ground_m: Floats, plan: ScanPlan
) -> Solid:
    """`voxels` and `points_m` are the whole measured surface."""
    hull = _hull(found.measured)
    bounds = (found.region | hull) & ~found.backing
    window = ndimage.find_objects(cv2.dilate(bounds.astype(np.uint8), np.ones((3, 3), np.uint8)))[0]
    corner = np.array([window[0].start, window[1].start, 0])
    z_m, ground_m = evidence.centres_m(2), ground_m[window]
    heights_m = (z_m - ground_m[..., None]).astype(np.float32)

    behind = found.backing[window][..., None] & (z_m < _wall_top_m(found, voxels, points_m))
    inside = bounds[voxels[:, 0], voxels[:, 1]]
    voxels, tops_m = voxels[inside] - corner, points_m[inside, 2]
    own = found.measured[window][voxels[:, 0], voxels[:, 1]] & (tops_m - ground_m[voxels[:, 0], voxels[:, 1]] > FOOT_M)
    hit, measured = np.zeros((2, *heights_m.shape), bool)
    hit[tuple(voxels.T)], measured[tuple(voxels[own].T)] = True, True
    free = evidence.seen_through(window) & ~hit & (heights_m > FOOT_M)

    measured_top_m = float(np.sort(tops_m[own])[-_TOP_VOXELS:][0])
    top_m, top_seen = _top_m(measured, free, z_m, measured_top_m)
    if not top_seen:
        base_m = float(np.median(ground_m))
        guess_m = min(top_m + _HIDDEN_HEIGHT_SHARE * (top_m - base_m), plan.top_m)
        guess_m = base_m + plan.height_m if plan.height_m else guess_m
        top_m = max(guess_m, top_m + _LEAST_HIDDEN_M)

    unknown = ~free & ~hit & bounds[window][..., None] & (heights_m > FOOT_M) & (z_m < top_m)
    walled = ndimage.binary_fill_holes(_closed(found.measured[window]))
    body = _borne(
        unknown | measured, measured | (heights_m < _ON_WHEELS_M) | (walled[..., None] & (z_m < measured_top_m))
    )
    body = _without_wisps(body)
    body &= (hull[window] | _without_fins(np.asarray(body.any(axis=2))))[..., None]
    filled = _attached(body | measured, measured)
    measured &= filled
    footprint = found.measured[window] | (filled.any(axis=2) & hull[window])
    filled &= measured | ~_pits(filled, measured)[..., None]

    layers = np.flatnonzero(filled.any(axis=(0, 1)))[-1] + 1
    heights_m = np.pad(np.where(behind, -np.inf, heights_m)[..., :layers], RIM, mode="edge")
    heights_m[..., :RIM] = -np.inf
    filled = np.pad(filled[..., :layers], RIM) | (heights_m <= FOOT_M)
    outside = ndimage.label(~filled)[0]  # Wrong depths leave bubbles inside.
    filled = outside != np.bincount(outside[..., -1].ravel(), ~filled[..., -1].ravel()).argmax()
    return Solid(corner - RIM, filled, heights_m, np.pad(footprint, RIM), measured_top_m, top_seen)


def _top_m(measured: Mask, free: Mask, z_m: Floats, measured_top_m: float) -> tuple[float, bool]:
    """It was seen if free space lies over the tallest columns. A plain wall ends there, above its last point."""
    highest_m = np.where(measured, z_m, -np.inf).max(axis=2)
    roofs_m = np.where(free & (z_m > highest_m[..., None]), z_m, np.inf).min(axis=2)
    # A column that a wall only grazes is free, so its neighbours have a say.
    roofs_m = ndimage.maximum_filter(roofs_m, 3)[highest_m > measured_top_m - _TALL_M]
    seen = np.isfinite(roofs_m)
    if seen.mean() < _TOP_SEEN_SHARE:
        return measured_top_m, False
    return max(measured_top_m, float(np.quantile(roofs_m[seen], 0.25)) - _TALL_M), True


def _wall_top_m(found: Footprint, voxels: Ints, points_m: Floats) -> float:
    heights_m = points_m[found.backing[voxels[:, 0], voxels[:, 1]], 2]
    return float(np.quantile(heights_m, 0.98)) if len(heights_m) else -np.inf


def _borne(body: Mask, bearing: Mask) -> Mask:
    """The upright runs of the body that hold a bearing voxel. Unknown space over open air is air too."""
    starts = body.copy()
    starts[..., 1:] &= ~body[..., :-1]
    runs = np.cumsum(starts, dtype=np.int32).reshape(body.shape)
    kept = np.zeros(runs[-1, -1, -1] + 1, bool)
    kept[runs[body & bearing]] = True
    return body & kept[runs]


def _without_wisps(body: Mask) -> Mask:
    """Keeps what a block of 2 x 2 x 2 voxels fits into."""
    core = body
    for _ in range(3):
        core = np.moveaxis(core[1:] & core[:-1], 0, -1)
    kept = np.zeros_like(body)
    for i, j, k in np.ndindex(2, 2, 2):
        kept[i : i + core.shape[0], j : j + core.shape[1], k : k + core.shape[2]] |= core
    return kept


def _without_fins(columns: Mask) -> Mask:
    """Slivers of unknown space are left between the edges of pictures."""
    return cv2.morphologyEx(columns.astype(np.uint8), cv2.MORPH_OPEN, _FIN, borderValue=0) > 0


def _attached(body: Mask, measured: Mask) -> Mask:
    """The parts that hold more than a few stray measurements."""
    parts, count = ndimage.label(body, np.ones((3, 3, 3)))
    sizes = np.bincount(parts[measured], minlength=count + 1)
    return (sizes >= min(_PART_VOXELS, sizes.max()))[parts]


def _pits(filled: Mask, measured: Mask) -> Mask:
    """The columns of each hollow that is open to the sky and whose floor is unseen. Its walls go down to the ground."""
    tops = (filled * np.arange(1, filled.shape[2] + 1, dtype=np.int16)).max(axis=2)
    unmeasured = ~np.take_along_axis(measured, np.maximum(tops - 1, 0)[..., None], axis=2)[..., 0]
    brims = np.pad(np.full_like(tops, tops.max()), 1)
    while True:
        drained = np.maximum(ndimage.minimum_filter(brims, footprint=_CROSS), np.pad(tops, 1))
        if np.array_equal(drained, brims):
            break
        brims = drained
    depths = brims[1:-1, 1:-1] - tops
    hollows, count = ndimage.label(depths > 0)
    columns, deep, unseen = (
        np.bincount(hollows.ravel(), weights.ravel(), count + 1)
        for weights in (depths > 0, depths >= _PIT_LAYERS, unmeasured)
    )
    return ((deep >= _PIT_COLUMNS) & (unseen > (1 - _FLOOR_SHARE) * columns))[hollows] & unmeasured


def _closed(columns: Mask) -> Mask:
    return columns | ndimage.binary_closing(columns, np.ones((3, 3)))


def _hull(columns: Mask) -> Mask:
    corners = cv2.convexHull(np.argwhere(columns)[:, ::-1].astype(np.int32))
    return columns | (cv2.fillConvexPoly(np.zeros(columns.shape, np.uint8), corners, (1,)) > 0)
