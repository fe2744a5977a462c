"""The longest run of pictures that one wireframe holds together, as keyframes."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from app.geometry.arrays import Floats, Ints
from app.geometry.camera import Camera
from app.messages import JobProgress, Keyframe
from app.slam.plain import growth
from app.slam.plain.sketch import Sketch
from app.slam.plain.wireframe import View, Wireframe
from app.slam.tracking.bundle import LensPrior

_WORKING_SIDE_PX = 640
_FIRST_VIEWS = (6, 16)  # The second is for short steps.
_MOST_STARTS = 10
_MIN_PLACED_SHARE = 0.5  # A shorter run may be chance, since one side of a plain thing looks like another.
_MIN_USUAL_PARALLAX_DEG = 4.0
_STAGE = "Following edges"


def place_by_edges(
    pictures: Mapping[str, Path], camera: Camera, progress: Callable[[JobProgress], None], *, calibrated: bool
) -> tuple[tuple[Keyframe, ...], float]:
    """Keyframes, of which there may be none, and their mean error in pixels. `pictures` are by name, in order."""
    names, paths = list(pictures), list(pictures.values())
    shrink = min(1.0, _WORKING_SIDE_PX / max(camera.width, camera.height))
    working = camera.resized(round(camera.width * shrink), round(camera.height * shrink))
    ideal = working.without_distortion()
    # A bent line would not pass through its two points, so only the focal length is free.
    lens = None if calibrated else LensPrior(ideal, focal_share=1.0, centre_share=0.002, distortion=0.001)
    progress(JobProgress(_STAGE, 0.0))
    sketches = [_sketch(path, working) for path in paths]
    frame = _longest_run(ideal, sketches, lens, lambda index: progress(JobProgress(_STAGE, index / len(paths))))
    progress(JobProgress(_STAGE, 1.0))
    if frame is None:
        return (), 0.0
    camera = camera if calibrated else frame.camera.without_distortion().resized(camera.width, camera.height)
    views = sorted(frame.views, key=lambda view: view.index)
    keyframes = tuple(
        Keyframe(number, names[view.index], paths[view.index], camera, view.pose, *_landmarks(frame, view))
        for number, view in enumerate(views)
    )
    errors_px = np.concatenate([errors for view in views for errors in frame.errors_px(view)])
    return keyframes, float(errors_px.mean()) / shrink


def _sketch(path: Path, camera: Camera) -> Sketch:
    size = camera.width, camera.height
    with PIL.Image.open(path) as picture:
        grey = cv2.resize(np.asarray(picture.convert("L")), size, interpolation=cv2.INTER_AREA)
    if any(camera.dist):
        lens = np.array(camera.dist)
        maps = cv2.initUndistortRectifyMap(camera.matrix, lens, None, camera.matrix, size, cv2.CV_32FC1)
        grey = cv2.remap(grey, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return Sketch.of(grey.astype(np.uint8))


def _longest_run(
    camera: Camera, sketches: Sequence[Sketch], lens: LensPrior | None, on_view: Callable[[int], None]
) -> Wireframe | None:
    numbered, runs, reached = list(enumerate(sketches)), list[Wireframe](), 0
    fewest = _MIN_PLACED_SHARE * len(sketches)
    for first in range(0, len(sketches), max(3, -(-len(sketches) // _MOST_STARTS))):
        if first < reached:
            continue
        on_view(first)
        windows = (numbered[first : first + count] for count in _FIRST_VIEWS if first + count <= len(sketches))
        frame = next(filter(None, (growth.start(camera, window) for window in windows)), None)
        if frame is None:
            continue
        started = len(frame.views)
        growth.grow(frame, frame.views[-1], numbered[frame.views[-1].index + 1 :], lens, on_view)
        reached = frame.views[-1].index + 1
        if len(frame.views) >= 2 * started:  # The first views had the least to go by, so they are placed anew.
            del frame.views[:started]
            growth.adjust_all(frame, lens)
        growth.grow(frame, frame.views[0], numbered[: frame.views[0].index][::-1], lens, lambda _: None)
        growth.finish(frame, lens)
        if len(frame.views) >= fewest and _usual_parallax_deg(frame) >= _MIN_USUAL_PARALLAX_DEG:
            runs.append(frame)
    return max(runs, key=lambda frame: len(frame.views), default=None)


def _landmarks(frame: Wireframe, view: View) -> tuple[Ints, Floats]:
    ids = np.unique(frame.point_ids(view))
    points = view.pose.inverse().apply(frame.positions(ids))
    measured = (frame.doubts[ids] < growth.USEFUL_DEPTH) & (points[:, 2] > 0)
    return ids[measured], points[measured]


def _usual_parallax_deg(frame: Wireframe) -> float:
    """Over the points that at least three views see: between the first of them and the one farthest round."""
    seen = [frame.point_ids(view) for view in frame.views]
    ids = np.concatenate(seen)
    rays = frame.positions(ids) - np.repeat([view.pose.translation for view in frame.views], list(map(len, seen)), 0)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    _, firsts, point_of, sightings = np.unique(ids, return_index=True, return_inverse=True, return_counts=True)
    cosines = np.ones(len(firsts))
    np.minimum.at(cosines, point_of, np.einsum("na,na->n", rays, rays[firsts][point_of]))
    return float(np.degrees(np.arccos(np.median(cosines[sightings >= 3]))))
