"""Takes a recorded video through the tracker."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from app.capture.video import Video
from app.geometry.camera import Camera
from app.mapping.sparse_map import SparseMap
from app.messages import Frame, JobProgress
from app.slam.tracker import Tracker

_FRAMES_AHEAD = 8


def track_video(
    video: Video, map_dir: Path, camera: Camera | None, progress: Callable[[JobProgress], None]
) -> SparseMap:
    progress(JobProgress("Tracking", 0.0))
    tracker = Tracker(map_dir, camera)
    with closing(_decoded_ahead(video)) as frames:
        for count, frame in enumerate(frames, start=1):
            tracker.track(frame)
            progress(JobProgress("Tracking", min(1.0, count / video.expected_frames)))
    progress(JobProgress("Adjusting the map", 0.0))
    sparse = tracker.finish()
    damage = ("The video is damaged or cut off. The pictures that could be read were used.",) if video.damaged else ()
    return replace(sparse, warnings=(*sparse.warnings, *damage))


def _decoded_ahead(video: Iterable[Frame]) -> Generator[Frame, None, None]:
    """Decodes on another core while the caller tracks."""
    frames = iter(video)
    with ThreadPoolExecutor(1) as decoder:
        ahead = deque(decoder.submit(next, frames, None) for _ in range(_FRAMES_AHEAD))
        while (frame := ahead.popleft().result()) is not None:
            ahead.append(decoder.submit(next, frames, None))
            yield frame
