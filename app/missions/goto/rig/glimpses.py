"""Which of the detector's boxes to heed. A drone on a collision course grows at one spot, and a lookalike does not."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from app.perception.drones import SURE, Box

FAINT = 0.35  # The least score that is worth following.
_ENOUGH = 0.3  # Of score above that, summed over a track's recent boxes.
_RECENT_S, _EARLIER_S = 2.6, 0.9
_GROWTH, _LEAST_PX = 1.25, 20.0
_HEED_S = 1.5  # After it last grew.
_DOUBT_S = 6.0  # A sure box that has not grown for so long is far off, or keeps its distance.


@dataclass
class _Track:
    camera: int
    first_s: float
    loomed_s: float = -math.inf
    recent: list[tuple[float, Box]] = field(default_factory=list)

    def fits(self, camera: int, box: Box, now_s: float) -> bool:
        last_s, last = self.recent[-1]
        shift_px = math.dist((box.x0 + box.x1, box.y0 + box.y1), (last.x0 + last.x1, last.y0 + last.y1)) / 2
        return camera == self.camera and last_s < now_s and shift_px < 0.6 * _width_px(box)

    def add(self, box: Box, now_s: float) -> bool:
        """Whether to heed it."""
        self.recent = [(seen_s, each) for seen_s, each in self.recent if now_s - seen_s < _RECENT_S] + [(now_s, box)]
        earlier_px = [_width_px(each) for seen_s, each in self.recent if now_s - seen_s > _EARLIER_S]
        is_steady = len(earlier_px) > 1 and sum(each.score - FAINT for _, each in self.recent) >= _ENOUGH
        if is_steady and _width_px(box) >= max(_GROWTH * statistics.median(earlier_px), _LEAST_PX):
            self.loomed_s = now_s
        return now_s - self.loomed_s < _HEED_S or (box.score >= SURE and now_s - self.first_s < _DOUBT_S)


class Glimpses:
    def __init__(self) -> None:
        self._tracks: list[_Track] = []

    def heeded(self, boxes_by_camera: Sequence[Sequence[Box]], now_s: float) -> list[list[Box]]:
        self._tracks = [track for track in self._tracks if now_s - track.recent[-1][0] < _RECENT_S]
        return [
            [box for box in boxes if self._track_of(camera, box, now_s).add(box, now_s)]
            for camera, boxes in enumerate(boxes_by_camera)
        ]

    def _track_of(self, camera: int, box: Box, now_s: float) -> _Track:
        track = next((track for track in self._tracks if track.fits(camera, box, now_s)), None)
        if track is None:
            self._tracks.append(track := _Track(camera, now_s))
        return track


def _width_px(box: Box) -> float:
    return box.x1 - box.x0
