"""The tracker as a stage of a flight: H.264 and telemetry in, poses and keyframes out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from app.drones.h264 import VideoDecoder
from app.drones.interface import Capabilities
from app.drones.mavlink.outfit import for_picture
from app.errors import MeshpilotError
from app.geometry.arrays import Floats
from app.mapping.sparse_map import MAP_FILE, SparseMap
from app.messages import (
    FlightEnded,
    Frame,
    MappingEnded,
    MappingStarted,
    MapSaved,
    Message,
    Preview,
    Telemetry,
    VideoPacket,
)
from app.slam.in_flight.flight_map import FlightMap
from app.slam.in_flight.map_tally import CANNOT_FLY_ON, SAVED_FILE, Tally, read_tally, write_tally
from app.slam.in_flight.own_map import OwnMap
from app.slam.in_flight.working_map import WorkingMap
from app.slam.metric.mission_frame import Footing
from app.slam.metric.telemetry_log import TelemetryLog
from app.slam.pictures import jpeg
from app.slam.plug_in.map import PlugInMap
from app.slam.plug_in.output import TrackerBuilder

_PREVIEW_EVERY_S = 0.15
_BACKLOG_PER_SKIP = 6  # For so many pictures waiting, one more is passed over between those tracked.
WIDEST_STRIDE = 3
_WIDEST_PX = 1280
_TOUCHDOWN_M = 0.42  # Lower down the ground rushes up, and its pictures get wrong poses.


class FlightTracker:
    def __init__(
        self,
        map_dir: Path,
        capabilities: Capabilities,
        first_picture: int = 0,
        build_tracker: TrackerBuilder | None = None,
        *,
        travelling: bool = False,
    ) -> None:
        """Goes on from the map that earlier flights left in `map_dir`. Pictures are named on from `first_picture`.

        Only our own tracker, which serves if there is no `build_tracker`, can go on from a map in metres.
        A `travelling` flight must find a far place, so its map is adjusted with more care.
        """
        self._map_dir, self._first_picture = map_dir, first_picture
        self._decoder, self._log = VideoDecoder(), TelemetryLog()
        self._tally = read_tally(map_dir)
        if not self._tally.flights:  # Or what is left of a broken map might seem whole again, with new pictures.
            (map_dir / SAVED_FILE).unlink(missing_ok=True)
        self._is_barred = self._tally.bars_flying_on or (self._tally.in_metres and build_tracker is not None)
        self._capabilities, self._build_tracker, self._travelling = capabilities, build_tracker, travelling
        old = SparseMap.load(map_dir) if self._tally.in_metres and not self._is_barred else None
        camera = old.keyframes[0].camera if old else capabilities.camera
        self._open_map(camera.width, camera.height)
        self._unsaid = self._map.old_keyframes()
        self._frames = self._tally.frames
        self._next_picture = max(first_picture, self._tally.next_picture)
        self._swaps = (*old.swaps, self._next_picture) if old else ()
        self._is_mapping = self._is_touching_down = self._has_left = False
        self._clear_at_m = -float("inf")  # By the drone's own height, once the range finder has shown it too low.
        self._next_preview_s = -float("inf")

    def _open_map(self, width: int, height: int) -> None:
        map_dir, capabilities = self._map_dir, self._capabilities
        if (width, height) != (capabilities.camera.width, capabilities.camera.height):
            capabilities = replace(capabilities, camera=for_picture(capabilities.camera, width, height))
        self._working: WorkingMap
        footing: Footing | None = None
        if self._build_tracker and not self._is_barred:
            map_dir.mkdir(parents=True, exist_ok=True)
            self._working = PlugInMap(map_dir, self._build_tracker(map_dir, capabilities.camera), self._log)
        else:
            self._working = own = OwnMap(map_dir, capabilities, self._log, self._travelling)
            footing = own.load() if self._tally.in_metres and not self._is_barred else None
        self._map = FlightMap(self._working, self._log, capabilities.camera_tilt_down_rad, footing, self._travelling)
        self._shape = height, width

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        news, self._unsaid = self._unsaid, []
        waiting = sum(isinstance(message, VideoPacket) for message in inbox)
        for message in inbox:
            match message:
                case Telemetry():
                    self._log.add(message)
                    self._watch_ground(message)
                case MappingStarted() if self._is_barred:
                    raise MeshpilotError(CANNOT_FLY_ON)
                case MappingStarted():
                    self._is_mapping = True
                    self._map.begin(message)
                case MappingEnded():
                    self._has_left = True
                case VideoPacket():
                    waiting -= 1
                    news += self._see(replace(message, index=self._first_picture + message.index), waiting, now_s)
                case FlightEnded() if message.flew:
                    news.append(self._keep_old_map() if self._is_barred else self._save())
                case FlightEnded():
                    news.append(MapSaved("The drone did not take off."))
        return news

    def _watch_ground(self, reading: Telemetry) -> None:
        if reading.range_down_m is not None:
            self._is_touching_down = self._map.footing is not None and reading.range_down_m < _TOUCHDOWN_M
            self._clear_at_m = reading.height_m + _TOUCHDOWN_M if self._is_touching_down else -float("inf")
        elif reading.fix and self._map.footing:  # A range finder is silent both too near the ground and too far.
            self._is_touching_down = not reading.airborne or reading.height_m < self._clear_at_m

    def _see(self, packet: VideoPacket, waiting: int, now_s: float) -> list[Message]:
        self._next_picture = max(self._next_picture, packet.index + 1)
        frame = self._decoder.decode(packet)
        if frame is None:
            return []
        if self._capabilities.gps:
            frame = self._at_any_size(frame)
        news: list[Message] = []
        is_turn = waiting % min(WIDEST_STRIDE, 1 + waiting // _BACKLOG_PER_SKIP) == 0
        is_wanted = self._is_mapping and not (self._is_touching_down or self._has_left)
        if is_wanted and is_turn and frame.image.shape[:2] == self._shape:  # Garbage may decode to any size.
            self._frames += 1
            news += self._map.track(frame)
        if not waiting and now_s >= self._next_preview_s:
            self._next_preview_s = now_s + _PREVIEW_EVERY_S
            news.append(_preview(frame, self._working.tracked_pixels(frame.stamp_s)))
        return news

    def _at_any_size(self, frame: Frame) -> Frame:
        """A MAVLink drone's camera may be any. The pictures before the map begins set their size."""
        height, width = frame.image.shape[:2]
        if width > _WIDEST_PX:
            width, height = _WIDEST_PX, round(height * _WIDEST_PX / width)
            shrunk = cv2.resize(frame.image, (width, height), interpolation=cv2.INTER_AREA)
            frame = replace(frame, image=np.asarray(shrunk, np.uint8))
        if (height, width) != self._shape and not (self._is_mapping or self._map.footing):
            self._open_map(width, height)
        return frame

    def _keep_old_map(self) -> MapSaved:
        """The flight is counted, so that it is not tracked again."""
        tally = replace(self._tally, flights=self._tally.flights + 1, next_picture=self._next_picture, plugged_in=True)
        pictures = (keyframe.image_path for keyframe in SparseMap.load(self._map_dir).keyframes)
        write_tally(self._map_dir, tally, pictures, {}, {})
        return MapSaved(None)

    def _save(self) -> MapSaved:
        """The tally comes last: until it is written, this flight counts as one to track again from its record."""
        self._working.write_pictures()
        problem = None
        try:
            if not (self._is_mapping or self._map.footing):
                raise MeshpilotError("The flight ended before mapping began.")
            replace(self._map.finish(), frames=self._frames, swaps=self._swaps).save(self._map_dir)
        except MeshpilotError as error:
            problem = str(error)
            (self._map_dir / MAP_FILE).unlink(missing_ok=True)
        self._is_mapping, footing = False, None if problem else self._map.footing
        tally = Tally(self._tally.flights + 1, self._next_picture, self._frames, footing is not None, problem)
        self._working.save(tally, footing)
        return MapSaved(problem)


def _preview(frame: Frame, pixels: Floats) -> Preview:
    small = cv2.resize(frame.image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    points = ((pixels + 0.5) / frame.image.shape[1::-1]).astype("<f4").tobytes()
    return Preview(frame.stamp_s, jpeg(small.astype("uint8", copy=False), quality=75), points)
