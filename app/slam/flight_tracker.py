"""The tracker as a stage of a flight: H.264 and telemetry in, poses and keyframes out."""

from collections.abc import Sequence
from pathlib import Path

import cv2

from app.drones.h264 import VideoDecoder
from app.drones.interface import Capabilities
from app.errors import MeshpilotError
from app.messages import FlightEnded, Frame, MappingStarted, MapSaved, Message, Preview, Telemetry, VideoPacket
from app.slam.flight_map import FlightMap
from app.slam.pictures import jpeg
from app.slam.telemetry_log import TelemetryLog
from app.slam.tracker import Tracker
from app.slam.warm_up import compile_kernels

_PREVIEW_EVERY_S = 0.15
_BACKLOG_PER_SKIP = 6  # For so many pictures waiting, one more is passed over between those tracked.
_WIDEST_STRIDE = 3


class FlightTracker:
    def __init__(self, map_dir: Path, capabilities: Capabilities) -> None:
        compile_kernels()
        self._map_dir, self._capabilities = map_dir, capabilities
        self._decoder, self._log = VideoDecoder(), TelemetryLog()
        self._map: FlightMap | None = None
        self._next_preview_s = -float("inf")

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        news: list[Message] = []
        waiting = sum(isinstance(message, VideoPacket) for message in inbox)
        for message in inbox:
            match message:
                case Telemetry():
                    self._log.add(message)
                case MappingStarted():
                    tracker = Tracker(self._map_dir, self._capabilities.camera, nominal=True)
                    tilt_rad = self._capabilities.camera_tilt_down_rad
                    self._map = FlightMap(tracker, self._log, tilt_rad, message.takeoff_yaw_rad)
                case VideoPacket():
                    waiting -= 1
                    frame = self._decoder.decode(message)
                    if frame and self._map and waiting % min(_WIDEST_STRIDE, 1 + waiting // _BACKLOG_PER_SKIP) == 0:
                        news += self._map.track(frame)
                    if frame and not waiting and now_s >= self._next_preview_s:
                        self._next_preview_s = now_s + _PREVIEW_EVERY_S
                        news.append(_preview(frame))
                case FlightEnded():
                    news.append(self._save())
        return news

    def _save(self) -> MapSaved:
        flight_map, self._map = self._map, None
        if flight_map is None:
            return MapSaved("The flight ended before mapping began.")
        try:
            flight_map.finish().save(self._map_dir)
        except MeshpilotError as error:
            return MapSaved(str(error))
        return MapSaved(None)


def _preview(frame: Frame) -> Preview:
    small = cv2.resize(frame.image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return Preview(frame.stamp_s, jpeg(small.astype("uint8", copy=False), quality=75))
