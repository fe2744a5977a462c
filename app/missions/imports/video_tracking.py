"""Takes a recorded video through the tracker."""

import math
import shutil
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from app.capture.video import Video
from app.errors import MeshpilotError
from app.geometry.camera import Camera
from app.mapping.sparse_map import SparseMap
from app.messages import Frame, JobProgress
from app.slam.pictures import Picture
from app.slam.plug_in.output import TrackerBuilder, sound_map
from app.slam.tracking.tracker import Tracker

_FRAMES_AHEAD = 16
_LENS_KEYFRAMES = 96  # In one stretch. On an orbit that is about a lap.
_LENS_DIR = "lens"

Progress = Callable[[JobProgress], None]


def track_video(
    video: Video, map_dir: Path, camera: Camera | None, progress: Progress, build_tracker: TrackerBuilder | None = None
) -> SparseMap:
    """With no `build_tracker` our own tracks it. That also finds the lens for another, if there is no `camera`."""
    if build_tracker is None:
        tracker = Tracker(map_dir, camera)
        _follow(video, tracker, "Tracking", progress)
        progress(JobProgress("Adjusting the map", 0.0))
        with _one_thread_each():
            sparse = tracker.finish()
    else:
        sparse = _by_plug_in(video, map_dir, camera or _find_lens(video, map_dir, progress), progress, build_tracker)
    damage = ("The video is damaged or cut off. The pictures that could be read were used.",) if video.damaged else ()
    return replace(sparse, warnings=(*sparse.warnings, *damage))


def _follow(video: Video, tracker: Tracker, stage: str, progress: Progress, enough_keyframes: float = math.inf) -> None:
    progress(JobProgress(stage, 0.0))
    # Decoding has the other core. Libraries that also split their small jobs only make both wait.
    with closing(_decoded_ahead(video)) as frames, _one_thread_each():
        for count, (frame, picture) in enumerate(frames, start=1):
            if not tracker.skim(frame, picture):
                tracker.track(frame, picture)
            progress(JobProgress(stage, min(1.0, count / video.expected_frames)))
            odometry = tracker.odometry
            is_long = odometry and odometry.has_depth and len(tracker.world.views) >= enough_keyframes
            if odometry and is_long and len(tracker.world.segment(odometry.segment)) >= enough_keyframes:
                return


def _find_lens(video: Video, map_dir: Path, progress: Progress) -> Camera:
    try:
        tracker = Tracker(map_dir / _LENS_DIR, None)
        _follow(video, tracker, "Finding the lens", progress, _LENS_KEYFRAMES)
        with _one_thread_each():
            return tracker.finish().keyframes[0].camera
    except MeshpilotError as error:
        raise type(error)(f"The lens could not be found from the video, and no --camera gives it. {error}") from error
    finally:
        shutil.rmtree(map_dir / _LENS_DIR, ignore_errors=True)


def _by_plug_in(video: Video, map_dir: Path, camera: Camera, progress: Progress, build: TrackerBuilder) -> SparseMap:
    progress(JobProgress("Tracking", 0.0))
    map_dir.mkdir(parents=True, exist_ok=True)
    tracker, count = build(map_dir, camera), 0
    for count, frame in enumerate(video, start=1):
        tracker.track(frame)
        progress(JobProgress("Tracking", min(1.0, count / video.expected_frames)))
    progress(JobProgress("Adjusting the map", 0.0))
    return replace(sound_map(tracker.finish(), map_dir), frames=count)


@contextmanager
def _one_thread_each() -> Iterator[None]:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        cv2.setNumThreads(threads)


def _decoded_ahead(video: Iterable[Frame]) -> Generator[tuple[Frame, Picture], None, None]:
    """Decodes on another core while the caller tracks."""
    frames = ((frame, Picture(frame.image)) for frame in video)
    with ThreadPoolExecutor(1) as decoder:
        ahead = deque(decoder.submit(next, frames, None) for _ in range(_FRAMES_AHEAD))
        while (ready := ahead.popleft().result()) is not None:
            ahead.append(decoder.submit(next, frames, None))
            yield ready
