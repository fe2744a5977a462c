"""Ties the segments and corners of a new view to the wireframe, and starts landmarks for the rest."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from app.geometry.arrays import Floats, Ints
from app.slam.plain.segments import lengths_px, match_segments, samples_of
from app.slam.plain.sketch import Flow, Sketch
from app.slam.plain.wireframe import NO_LINE, View, Wireframe, ends_of

SURE_DEPTH = 0.05  # The doubt of a point that can be looked for by projection.
_FLOW_REACH_PX = 7.0
_GROWTH = 1.3


def follow(last: View, index: int, sketch: Sketch) -> View:
    """A view with what optical flow carries into it, and so far with the pose of `last`."""
    flow = Flow(last.sketch, sketch)
    before, after = match_segments(flow.carry(samples_of(last.sketch.segments)), sketch.segments, _FLOW_REACH_PX).T
    lines = np.full(len(sketch.segments), NO_LINE)
    lines[after] = last.lines[before]
    corners, found = flow.follow_corners(last.corners)
    return View(index, sketch, last.pose, lines, last.corner_ids[found], corners[found])


def look_for_lines(frame: Wireframe, view: View, others: Sequence[View], reach_px: float) -> None:
    """Finds the well-measured lines of `others` where they should be. So a lost line comes back, and loops close."""
    lines, sightings = np.unique(np.concatenate([other.known_lines() for other in others]), return_counts=True)
    pixels, depths = frame.seen_from(view.pose, ends_of(lines))
    sure = (frame.doubts[ends_of(lines)] < SURE_DEPTH).all(axis=1) & (depths > 0).all(axis=1) & (sightings > 1)
    often = sightings >= np.median(sightings[sure] if sure.any() else 0)
    taken = np.zeros(len(view.lines), dtype=bool)
    # Where two lines stand for one edge, the one seen more often takes it. Last come the edges whose darker side has
    # changed, as when a face turns out of sight and the floor shows instead.
    for wanted, expected in ((sure & often, pixels), (sure, pixels), (sure, pixels[:, ::-1])):
        chosen, vacant = wanted & ~np.isin(lines, view.lines[taken]), np.flatnonzero(~taken)
        found, segments = match_segments(samples_of(expected[chosen]), view.sketch.segments[vacant], reach_px).T
        view.lines[np.isin(view.lines, lines[chosen][found])] = NO_LINE
        view.lines[vacant[segments]] = lines[chosen][found]
        taken[vacant[segments]] = True


def add_landmarks(frame: Wireframe, view: View) -> None:
    """Each starts at the depth of the nearest measured point in the picture."""
    ids = frame.point_ids(view)
    pixels, depths = frame.seen_from(view.pose, ids[frame.doubts[ids] < SURE_DEPTH])
    nearest = KDTree(pixels[depths > 0]) if (depths > 0).any() else None

    def start(at: Floats) -> Ints:
        guesses = depths[depths > 0][nearest.query(at)[1]] if nearest else np.ones(len(at))
        return frame.add_points(view.pose, at, guesses)

    _lengthen_lines(frame, view)
    fresh = view.lines == NO_LINE
    view.lines[fresh] = start(view.sketch.segments[fresh].reshape(-1, 2))[::2]
    fresh = frame.junctions_of(view) < 0
    pairs = np.sort(view.lines[view.junction_segments[fresh]], axis=1).tolist()
    frame.junction_ids.update(zip(map(tuple, pairs), start(view.junctions[fresh]).tolist(), strict=True))
    corners = view.sketch.new_corners(np.vstack([view.corners, view.junctions]))
    view.corner_ids, view.corners = np.append(view.corner_ids, start(corners)), np.vstack([view.corners, corners])


def _lengthen_lines(frame: Wireframe, view: View) -> None:
    """Where more of a line shows than before, its two points move out to the ends that show."""
    ends, segments = ends_of(view.known_lines()), view.sketch.segments[view.lines != NO_LINE]
    longer = lengths_px(segments) > _GROWTH * lengths_px(frame.seen_from(view.pose, ends)[0])
    longer &= (frame.doubts[ends] < SURE_DEPTH).all(axis=1)
    for ids, segment in zip(ends[longer], segments[longer], strict=True):
        first, second = view.pose.inverse().apply(frame.positions(ids))
        rays = frame.camera.rays(segment)
        depths = np.array([np.linalg.lstsq(np.column_stack([ray, first - second]), first)[0][0] for ray in rays])
        if (np.abs(depths / first[2] - 1) < 0.6).all():
            frame.move_points(ids, view.pose, view.pose.apply(rays * depths[:, None]))
