"""Adjusts a whole segment at once, and ties together the views that saw one place at different times."""

from collections.abc import Sequence

import numpy as np

from app.slam.bundle import LensPrior, adjust
from app.slam.landmark_map import OUTLIER_PX, LandmarkMap, View
from app.slam.pictures import Pictures
from app.slam.recognition import Recogniser, refind

_LOOP_STRIDE = 4  # Every so many views one is searched for a loop.
_LOOP_GAP = 30  # Views closer in time than this are tied by tracking already.
_LOOP_REACH = 0.7  # How far off an earlier view may be: baseline as a share of depth, plus radians.
_REVISITED_VIEWS = 12


def adjust_all(
    world: LandmarkMap, views: Sequence[View], lens: LensPrior | None, rounds: int, *, convex: bool = False
) -> float:
    """Returns the mean reprojection error in pixels."""
    selection = world.select(views[1:], views[:1])
    if selection is None:
        return 0.0
    solution = adjust(selection.bundle, rounds, lens, convex=convex)
    world.accept(selection, solution, np.inf if convex else OUTLIER_PX)
    return float(np.mean(np.minimum(solution.errors_px, OUTLIER_PX)))


def refine(
    world: LandmarkMap, pictures: Pictures, recogniser: Recogniser, views: Sequence[View], lens: LensPrior | None
) -> float:
    """The adjustment at the end of a flight or a video. Returns the mean reprojection error in pixels."""
    adjust_all(world, views, lens, rounds=12)
    if _close_loops(world, pictures, recogniser, views):
        adjust_all(world, views, lens, rounds=20, convex=True)
    for row, view in enumerate(views):
        nearest = np.argsort(_separations(world, view, views), kind="stable")[:_REVISITED_VIEWS]
        if np.abs(nearest - row).max() > _REVISITED_VIEWS:
            ids = np.setdiff1d(np.concatenate([views[other].ids for other in nearest]), view.ids)
            found = refind(world, pictures.grey(view.index), view.pose, ids, np.empty((0, 2)), reach_px=2)
            view.see(found.ids, found.pixels)
    return adjust_all(world, views, lens, rounds=12)


def _close_loops(world: LandmarkMap, pictures: Pictures, recogniser: Recogniser, views: Sequence[View]) -> int:
    closed = 0
    for row in range(len(views) - 1, _LOOP_GAP, -_LOOP_STRIDE):
        view, earlier = views[row], views[: row - _LOOP_GAP]
        separations = _separations(world, view, earlier)
        nearest = earlier[int(separations.argmin())]
        if separations.min() > _LOOP_REACH or np.isin(view.ids, nearest.ids).mean() > 0.2:
            continue
        if known := recogniser.recognise(pictures.grey(view.index), [nearest]):
            view.see(known.tracks.ids, known.tracks.pixels)
            closed += 1
    return closed


def _separations(world: LandmarkMap, view: View, others: Sequence[View]) -> np.ndarray:
    """Roughly the angle by which each of the `others` sees the scene differently."""
    inverse_depth = np.median(world.landmarks["coordinates"][view.ids, 2]) if len(view.ids) else np.inf
    baselines = np.array([other.pose.translation for other in others]) - view.pose.translation
    turns = np.array([other.pose.rotation[:, 2] for other in others]) - view.pose.rotation[:, 2]
    return np.linalg.norm(baselines, axis=1) * abs(inverse_depth) + np.linalg.norm(turns, axis=1)
