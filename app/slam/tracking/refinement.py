"""Adjusts a whole segment at once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from app.slam.pictures import Pictures
from app.slam.tracking.bundle import Bundle, LensPrior, Points, Solution, adjust
from app.slam.tracking.landmark_map import OUTLIER_PX, LandmarkMap, View, separations
from app.slam.tracking.recognition import refind
from app.slam.tracking.tracks import Tracks

_NEIGHBOURS = 12
_THREADS = 2
_STRETCH = 500
_SMALL_MAP = 120  # Views. A small map has few ties, and more care costs little.


def adjust_all(
    world: LandmarkMap, views: Sequence[View], lens: LensPrior | None, rounds: int, stretch: int = _STRETCH
) -> float:
    """Returns the mean reprojection error in pixels.

    A long map is adjusted a stretch at a time against the rest, which keeps time linear and memory
    flat. Its loops are closed already. The lens is free in the first stretch only.
    """
    errors_px = []
    for start in range(1, len(views), stretch):
        if selection := world.select(views[start : start + stretch], [*views[:start], *views[start + stretch :]]):
            solution = adjust(selection.bundle, rounds, lens if start == 1 else None)
            world.accept(selection, same_size(selection.bundle, solution) if len(views) <= stretch + 1 else solution)
            errors_px.append(np.minimum(solution.errors_px, OUTLIER_PX).mean())
    return float(np.mean(errors_px or [0.0]))


def same_size(before: Bundle, solution: Solution) -> Solution:
    """One held view does not hold the scale, and a flight's may have no other source than its first climb."""
    after, first = solution.bundle, before.centres[0]
    scale = (np.linalg.norm(before.centres - first) + 1e-12) / (np.linalg.norm(after.centres - first) + 1e-12)
    points = after.points
    points = Points(points.axes, first + scale * (points.origins - first), points.coordinates / (1, 1, scale))
    resized = replace(after, centres=first + scale * (after.centres - first), points=points)
    return replace(solution, bundle=resized, inverse_depth_sigmas=solution.inverse_depth_sigmas / scale)


def refine(world: LandmarkMap, pictures: Pictures, views: Sequence[View], lens: LensPrior | None) -> float:
    """The last adjustment, which also ties views to those that saw the same place at other times."""

    def revisit(row: int) -> Tracks:
        view = views[row]
        inverse_depth = float(np.median(world.inverse_depths(view.ids, view.pose))) if len(view.ids) else 0.0
        nearest = np.argsort(separations(view.pose, inverse_depth, views), kind="stable")[:_NEIGHBOURS]
        ids = [views[other].ids for other in nearest if abs(other - row) > _NEIGHBOURS]
        if not ids:
            return Tracks()
        unseen = np.setdiff1d(np.concatenate(ids), view.ids)
        return refind(world, pictures.load(view.index).grey, view.pose, unseen, np.empty((0, 2)), reach_px=2)

    is_small = len(views) <= _SMALL_MAP
    rounds, stride = 12 if lens or is_small else 5, 1 if is_small else 2
    adjust_all(world, views, lens, rounds, stretch=_STRETCH * 3 // 4)  # So that the two passes have different seams.
    with ThreadPoolExecutor(_THREADS) as pool:
        found = list(pool.map(revisit, range(0, len(views), stride)))
    for view, tracks in zip(views[::stride], found, strict=True):
        view.see(tracks.ids, tracks.pixels)
    return adjust_all(world, views, lens, rounds)
