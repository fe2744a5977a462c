"""What is measured of any drone while it stands on the ground."""

import math
from collections import deque
from dataclasses import dataclass
from itertools import pairwise

from app.drones.h264 import VideoDecoder
from app.drones.light import brightness_pct
from app.messages import Frame, Telemetry, VideoPacket

SILENT_S = 5.0  # Five handshakes have gone unanswered by then, or five heartbeats been missed.
_WINDOW_S, _SHORTEST_WINDOW_S = 8.0, 2.0


@dataclass(frozen=True)
class Stream:
    age_s: float = math.inf
    rate_hz: float | None = None  # Over the last seconds, as is the next. None until it has run long enough.
    longest_gap_s: float = 0.0


@dataclass(frozen=True)
class VideoReadings:
    pictures: Stream = Stream()  # As they arrive.
    frames: Stream = Stream()  # The pictures that could be decoded.
    damaged_share: float = 0.0
    brightness_pct: float | None = None
    size_px: tuple[int, int] | None = None


@dataclass(frozen=True, kw_only=True)
class Readings:
    watched_s: float = 0.0
    silent_s: float = math.inf  # Since the drone was last heard.
    refusal: str | None = None  # Why there is no handshake.
    idle_s: float | None = None  # Since the handshake. It has stood switched on for at least so long.
    telemetry: Telemetry | None = None  # The last, however old.
    lines: Stream = Stream()
    video: VideoReadings = VideoReadings()


class Arrivals:
    def __init__(self) -> None:
        self._stamps_s: deque[float] = deque()
        self.first_s, self._last_s = math.inf, -math.inf

    def note(self, stamp_s: float) -> None:
        self._stamps_s.append(stamp_s)
        self.first_s, self._last_s = min(self.first_s, stamp_s), stamp_s

    def count_since(self, since_s: float) -> int:
        return sum(stamp_s >= since_s for stamp_s in self._stamps_s)

    def stream(self, now_s: float) -> Stream:
        while self._stamps_s and self._stamps_s[0] < now_s - _WINDOW_S:
            self._stamps_s.popleft()
        span_s = min(now_s - self.first_s, _WINDOW_S)
        rate_hz = len(self._stamps_s) / span_s if span_s >= _SHORTEST_WINDOW_S else None
        gaps_s = (later_s - earlier_s for earlier_s, later_s in pairwise([*self._stamps_s, now_s]))
        return Stream(now_s - self._last_s, rate_hz, max(gaps_s, default=0.0))


class VideoMeter:
    def __init__(self) -> None:
        self._decoder, self._pictures, self._frames = VideoDecoder(), Arrivals(), Arrivals()
        self._brightness_pct: float | None = None
        self._size_px: tuple[int, int] | None = None

    def decode(self, packet: VideoPacket) -> Frame | None:
        self._pictures.note(packet.stamp_s)
        if frame := self._decoder.decode(packet):
            self._frames.note(packet.stamp_s)
            self._brightness_pct = brightness_pct(frame.image)
            self._size_px = frame.image.shape[1], frame.image.shape[0]
        return frame

    def forget(self) -> None:
        self._pictures, self._frames = Arrivals(), Arrivals()

    def readings(self, now_s: float) -> VideoReadings:
        since_s = max(self._frames.first_s, now_s - _WINDOW_S)  # None can be decoded before the first key picture.
        pictures = self._pictures.count_since(since_s)
        damaged_share = 1 - self._frames.count_since(since_s) / pictures if pictures else 0.0
        streams = self._pictures.stream(now_s), self._frames.stream(now_s)
        return VideoReadings(*streams, damaged_share, self._brightness_pct, self._size_px)
