"""Starts a wireframe on a few neighbouring pictures, and grows it one picture at a time."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from app.geometry.arrays import Floats, Mask
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.slam.plain.following import add_landmarks, follow, look_for_lines
from app.slam.plain.segments import lengths_px
from app.slam.plain.sketch import Sketch
from app.slam.plain.wireframe import NO_LINE, View, Wireframe, ends_of
from app.slam.tracking.bundle import LensPrior

USEFUL_DEPTH = 0.15  # The doubt of a point that helps to place a view.
_FIRST_MOVES = 0.5 * np.vstack([np.eye(3), -np.eye(3)])  # Each way that the camera may have gone, in depths.
_FEWEST_FOLLOWED, _FEWEST_MEASURED = 4, 5
_LEAST_AGREEING_SHARE, _NEARLY_ALL = 0.5, 0.8
_CORNER_AS_PX = 10.0
_MOST_SURPRISE = 0.22  # In depths. Farther from where it was expected, a view has taken one side for another.
_MOST_MISSES = 2  # Across a wider gap, edges are easily taken for their neighbours.
_FREE_VIEWS, _NEAR_VIEWS, _SPREAD_VIEWS = 4, 10, 12
_VIEWS_AT_ONCE = 150
_READJUST_AT_GROWTH = 1.3


def start(camera: Camera, sketches: Sequence[tuple[int, Sketch]]) -> Wireframe | None:
    """A few lines give no pose from two views. So several are solved together, from every likely motion."""
    frame = Wireframe(camera)
    index, sketch = sketches[0]
    frame.views.append(View(index, sketch, Pose.identity(), np.full(len(sketch.segments), NO_LINE)))
    add_landmarks(frame, frame.views[0])
    followed_px = 0.0
    for index, sketch in sketches[1:]:
        view = follow(frame.views[-1], index, sketch)
        if len(view.known_lines()) + len(view.corners) < _FEWEST_FOLLOWED:
            return None
        followed_px += _evidence_px(view)
        add_landmarks(frame, view)
        frame.views.append(view)
    _, frame = min((_solved(frame, step / len(sketches)) for step in _FIRST_MOVES), key=lambda trial: trial[0])
    for reach_px in (10.0, 6.0, 3.0):
        for view in frame.views:
            look_for_lines(frame, view, frame.views, reach_px)
        frame.adjust(frame.views[:1], frame.views[1:], rounds=15, slack_px=reach_px / 3)
    adjust_all(frame, None)
    if not all(_is_placed(frame, view, followed_px / len(sketches)) for view in frame.views):
        return None
    add_landmarks(frame, frame.views[0])
    add_landmarks(frame, frame.views[-1])
    return frame


def grow(
    frame: Wireframe,
    last: View,
    sketches: Iterable[tuple[int, Sketch]],
    lens: LensPrior | None,
    on_view: Callable[[int], None],
) -> None:
    """Goes on from `last` until two pictures in a row cannot be placed."""
    misses, adjusted_views = 0, len(frame.views)
    for index, sketch in sketches:
        on_view(index)
        view = _place(frame, follow(last, index, sketch), _expected_centre(frame, last, index))
        if view is None:
            misses += 1
            if misses == _MOST_MISSES:
                return
            continue
        frame.views.append(view)
        recent = frame.views[-_FREE_VIEWS:]
        frame.adjust([other for other in _context(frame, view) if other not in recent], recent, rounds=4)
        if len(frame.views) >= _READJUST_AT_GROWTH * adjusted_views:
            adjust_all(frame, lens)
            adjusted_views = len(frame.views)
        frame.forget_wrong(view)
        add_landmarks(frame, view)
        last, misses = view, 0


def adjust_all(frame: Wireframe, lens: LensPrior | None) -> None:
    """In batches, since views that all see the same lines make a dense system."""
    for first in range(1, len(frame.views), _VIEWS_AT_ONCE):
        free = frame.views[first : first + _VIEWS_AT_ONCE]
        held = [view for view in _context(frame, free[0]) if view not in free]
        frame.adjust(held, free, rounds=15, lens=lens if first == 1 else None)
        for view in free:
            frame.forget_wrong(view)
        frame.adjust(held, free, rounds=10, lens=lens if first == 1 else None)


def finish(frame: Wireframe, lens: LensPrior | None) -> None:
    """Lets each view find the lines that later ones measured."""
    for _ in range(2):
        for view in frame.views:
            look_for_lines(frame, view, _nearest(frame, view), 2.5)
        adjust_all(frame, lens)


def _solved(unsolved: Wireframe, step: Floats) -> tuple[float, Wireframe]:
    frame = deepcopy(unsolved, {id(view.sketch): view.sketch for view in unsolved.views})
    known = np.zeros(len(frame.doubts), dtype=bool)
    for number, view in enumerate(frame.views):
        ids = frame.point_ids(view)
        if number:
            view.pose = _aimed(frame, view, frame.views[number - 1].pose.apply(step), known)
        fresh = ids[~known[ids]]
        frame.axes[fresh], frame.origins[fresh], known[fresh] = view.pose.rotation, view.pose.translation, True
    for slack_px in (10.0, 3.0):
        frame.adjust(frame.views[:1], frame.views[1:], rounds=10, slack_px=slack_px)
    cost = frame.adjust(frame.views[:1], frame.views[1:], rounds=15)
    return cost, frame


def _aimed(frame: Wireframe, view: View, centre: Floats, known: Mask) -> Pose:
    """The pose at `centre` that best faces the `known` points."""
    ids = np.append(ends_of(view.known_lines()), view.corner_ids)
    rays = frame.camera.rays(np.vstack([*view.sketch.segments[view.lines != NO_LINE], view.corners]))[known[ids]]
    return Pose(Rotation.align_vectors(frame.positions(ids[known[ids]]) - centre, rays)[0].as_matrix(), centre)


def _expected_centre(frame: Wireframe, last: View, index: int) -> Floats:
    earlier = min((view for view in frame.views if view is not last), key=lambda view: abs(view.index - last.index))
    steps = (index - last.index) / (last.index - earlier.index)
    return last.pose.translation + steps * (last.pose.translation - earlier.pose.translation)


def _place(frame: Wireframe, followed: View, centre: Floats) -> View | None:
    """From the `centre` that is expected, and unless that explains nearly all, from the last pose too."""
    if len(followed.known_lines()) + len(followed.corners) < _FEWEST_FOLLOWED:
        return None
    followed_px = _evidence_px(followed)
    expected = _aimed(frame, followed, centre, np.ones(len(frame.doubts), dtype=bool))
    depth = np.median(frame.seen_from(followed.pose, frame.point_ids(followed))[1])
    view, best_px = None, 0.0
    for guess, slacks_px in ((expected, (6.0,)), (followed.pose, (50.0, 12.0, 3.0))):
        if best_px < _NEARLY_ALL * followed_px:
            trial = _searched(frame, followed, guess, slacks_px)
            near = np.linalg.norm(trial.pose.translation - centre) < _MOST_SURPRISE * depth
            if near and (borne_out_px := _borne_out_px(frame, trial)) > best_px:
                view, best_px = trial, borne_out_px
    if view is None:
        return None
    before = frame.coordinates.copy(), frame.doubts.copy()
    frame.adjust(_context(frame, view), [view], rounds=4)
    frame.forget_wrong(view)
    if _is_placed(frame, view, followed_px):
        return view
    frame.coordinates, frame.doubts = before
    return None


def _searched(frame: Wireframe, followed: View, guess: Pose, slacks_px: Iterable[float]) -> View:
    """Placed by what the flow brought, then by the lines found round that pose. Flow errs where a face turns away."""
    view = replace(followed, pose=guess, lines=followed.lines.copy())
    for slack_px in slacks_px:
        frame.locate(view, slack_px)
    for reach_px in (10.0, 4.0):
        look_for_lines(frame, view, _nearest(frame, view), reach_px)
        frame.locate(view, reach_px / 4)
    return view


def _borne_out_px(frame: Wireframe, view: View) -> float:
    """How much of what was measured before the view bears out."""
    sizes_px = np.append(lengths_px(view.sketch.segments[view.lines != NO_LINE]), [_CORNER_AS_PX] * len(view.corners))
    useful = frame.doubts[np.append(view.known_lines(), view.corner_ids)] < USEFUL_DEPTH
    return float(sizes_px * useful @ (1 / (1 + np.concatenate(frame.errors_px(view)) ** 2 / 4)))


def _is_placed(frame: Wireframe, view: View, followed_px: float) -> bool:
    useful = frame.doubts < USEFUL_DEPTH
    measured = useful[ends_of(view.known_lines())].all(axis=1).sum() + useful[view.corner_ids].sum()
    return measured >= _FEWEST_MEASURED and _evidence_px(view) >= _LEAST_AGREEING_SHARE * followed_px


def _evidence_px(view: View) -> float:
    """Short segments are often highlights or chance matches, so lines count by their length."""
    return lengths_px(view.sketch.segments[view.lines != NO_LINE]).sum() + _CORNER_AS_PX * len(view.corners)


def _nearest(frame: Wireframe, view: View) -> list[View]:
    distances = np.linalg.norm([other.pose.translation - view.pose.translation for other in frame.views], axis=1)
    return [frame.views[index] for index in np.argsort(distances, kind="stable")[:_NEAR_VIEWS]]


def _context(frame: Wireframe, view: View) -> list[View]:
    """The views that hold the landmarks of `view` in place: its neighbours, and a few from all along the path."""
    spread = frame.views[:: -(-len(frame.views) // _SPREAD_VIEWS)]
    return list(dict.fromkeys([*spread, *frame.views[-2 * _FREE_VIEWS :], *_nearest(frame, view)]))
