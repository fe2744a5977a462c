"""The stage that decodes one drone's video, and gives the spotter pictures with the pose at the time of filming."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from app.drones.h264 import VideoDecoder
from app.drones.interface import Capabilities
from app.drones.mavlink.outfit import for_picture
from app.flight.fleet.gps_place import GpsPlace
from app.formats.record.flight_record import read_record
from app.geometry.geodesy import Takeoff
from app.geometry.pose import Pose, level_camera, wrap_rad
from app.messages import Frame, Message, Preview, Snapshot, Telemetry, VideoPacket
from app.missions.fleet.lag import LagGauge
from app.slam.pictures import jpeg

_SNAPSHOT_S, _PREVIEW_S, _PREVIEW_PX = 0.9, 0.3, 640
_TRAIL_S, _PLACED_S = 6.0, 1.0
_LEAST_TILT_RAD, _GAUGED_FROM_M = math.radians(70), 8.0
_STEADY_RADPS, _STEADY_MPS = math.radians(20), 1.6  # Of turning, and of climbing or sinking.


class SurveyCamera:
    def __init__(self, frame: Takeoff, capabilities: Capabilities, lowest_m: float = _GAUGED_FROM_M) -> None:
        """No snapshot is taken below `lowest_m`."""
        self._capabilities, self._place, self._lowest_m = capabilities, GpsPlace(frame), lowest_m
        self._decoder, self._gauge = VideoDecoder(), LagGauge()
        self._trail: deque[tuple[float, ...]] = deque()  # Time, x, y, z, unwrapped yaw, tilt, pitch and roll.
        self._snapped_s = self._shown_s = -math.inf

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        frame = None
        for message in inbox:
            if isinstance(message, Telemetry):
                self._hear(message)
            elif isinstance(message, VideoPacket):
                frame = self._decoder.decode(message) or frame
        news: list[Message] = []
        if frame and frame.stamp_s - self._shown_s >= _PREVIEW_S:
            self._shown_s, shrink = frame.stamp_s, min(_PREVIEW_PX / frame.image.shape[1], 1.0)
            small = np.asarray(
                cv2.resize(frame.image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA), np.uint8
            )
            news.append(Preview(frame.stamp_s, jpeg(small, quality=70)))
        if frame and frame.stamp_s - self._snapped_s >= _SNAPSHOT_S and (snapshot := self._snap(frame)):
            news.append(snapshot)
        return news

    def _hear(self, telemetry: Telemetry) -> None:
        place, trail, fixed = self._place, self._trail, not self._capabilities.gimbal
        if not place.hear(telemetry):
            return
        if trail and telemetry.stamp_s - trail[-1][0] > _PLACED_S:
            trail.clear()
        yaw_rad = trail[-1][4] + wrap_rad(place.yaw_rad - trail[-1][4]) if trail else place.yaw_rad
        tilt_rad = self._capabilities.camera_tilt_down_rad if fixed else telemetry.gimbal_down_rad
        leaning_rad = fixed * telemetry.pitch_rad, fixed * telemetry.roll_rad
        # A gimbal that does not report is taken to look where the pilot told it to.
        tilt_rad = math.pi / 2 if tilt_rad is None else tilt_rad
        trail.append((telemetry.stamp_s, *place.own.position_m, yaw_rad, tilt_rad, *leaning_rad))
        while trail[-1][0] - trail[0][0] > _TRAIL_S:
            trail.popleft()

    def _snap(self, frame: Frame) -> Snapshot | None:
        if not self._trail or frame.stamp_s - self._trail[-1][0] > _PLACED_S:
            return None
        trail = np.array(self._trail)
        if trail[-1, 0] - trail[0, 0] < _TRAIL_S / 2 or trail[:, 3].min() < _GAUGED_FROM_M:
            return None
        if trail[:, 5].min() < _LEAST_TILT_RAD:
            return None
        self._snapped_s, (height_px, width_px) = frame.stamp_s, frame.image.shape[:2]
        camera = for_picture(self._capabilities.camera, width_px, height_px)
        self._gauge.add(frame.image, camera, frame.stamp_s, lambda time_s: _pose(_at(trail, time_s)))
        filmed_s = frame.stamp_s - self._gauge.lag_s
        before, then, after = (_at(trail, filmed_s + off_s) for off_s in (-0.25, 0.0, 0.25))
        rising_mps, turning_radps = 2 * np.abs(after - before)[2:4]
        if then[2] < self._lowest_m or rising_mps > _STEADY_MPS or turning_radps > _STEADY_RADPS:
            return None  # Any error in the lag would put what it shows in the wrong place.
        return Snapshot(filmed_s, frame.image, camera, _pose(then))


def _at(trail: np.ndarray, time_s: float) -> np.ndarray:
    return np.array([np.interp(time_s, trail[:, 0], column) for column in trail.T[1:]])


def _pose(state: np.ndarray) -> Pose:
    yaw_rad, tilt_rad, pitch_rad, roll_rad = state[3:].tolist()
    heading = Pose.from_turn((0, 0, yaw_rad), state[:3])
    leaning = Pose.from_turn((0, -pitch_rad, 0), np.zeros(3)) @ Pose.from_turn((roll_rad, 0, 0), np.zeros(3))
    return heading @ leaning @ level_camera(np.zeros(3), 0.0, tilt_rad)


def snapshots_of(
    record_dir: Path, frame: Takeoff, capabilities: Capabilities, lowest_m: float = _GAUGED_FROM_M
) -> Iterator[Snapshot]:
    """Those of one drone's recorded flight."""
    camera = SurveyCamera(frame, capabilities, lowest_m)
    for message in read_record(record_dir):
        yield from (said for said in camera.step([message], message.stamp_s) if isinstance(said, Snapshot))
