"""Takes a recorded video through the tracker."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from app.capture.video import Video
from app.geometry.camera import Camera
from app.mapping.sparse_map import SparseMap
from app.messages import Frame, JobProgress
from app.slam.pictures import Picture
from app.slam.tracker import Tracker

_FRAMES_AHEAD = 16


def track_video(
    video: Video, map_dir: Path, camera: Camera | None, progress: Callable[[JobProgress], None]
) -> SparseMap:
    progress(JobProgress("Tracking", 0.0))
    tracker = Tracker(map_dir, camera)
    # Decoding has the other core. Libraries that also split their small jobs only make both wait.
    with closing(_decoded_ahead(video)) as frames, _one_thread_each():
        for count, (frame, picture) in enumerate(frames, start=1):
            if not tracker.skim(frame, picture):
                tracker.track(frame, picture)
            progress(JobProgress("Tracking", min(1.0, count / video.expected_frames)))
    progress(JobProgress("Adjusting the map", 0.0))
    with _one_thread_each():
        sparse = tracker.finish()
    damage = ("The video is damaged or cut off. The pictures that could be read were used.",) if video.damaged else ()
    return replace(sparse, warnings=(*sparse.warnings, *damage))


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
