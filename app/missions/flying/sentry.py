"""Watches the video for other drones, and tells the pilot when one is near."""

import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from app.drones.mavlink.outfit import for_picture
from app.geometry.aircraft import PALM_SIZED
from app.geometry.arrays import Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.messages import Caution, Message, NetworkView, PoseEstimate, Preview, Traffic
from app.perception.drones import Box, load_drone_detector
from app.perception.drones_sightings import FIXED_AFTER_S, Sighting, Sightings, Verdict
from app.slam.pictures import jpeg

LOOK_EVERY_S = 0.3
ALL_CLEAR = "No other drone"
_SIDE_PX = 320
_POSES_KEPT = 30
_RED, _AMBER = (255, 60, 50), (255, 190, 40)
_FIXED = "Something that looks like a drone stays put, so the flight no longer waits for it. If it is one, press Hold."


class Sentry:
    def __init__(self, weights: Path | None = None, camera: Camera = PALM_SIZED.camera) -> None:
        self._camera = camera
        self._detector, self._sightings = load_drone_detector(weights, side_px=_SIDE_PX), Sightings()
        self._poses: deque[PoseEstimate] = deque(maxlen=_POSES_KEPT)
        self._looked_s = -math.inf
        self._fixed_s = -math.inf
        self._detector.detect([np.zeros((360, 480, 3), np.uint8)])  # The first look is slow.

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        self._poses.extend(message for message in inbox if isinstance(message, PoseEstimate))
        preview = next((message for message in reversed(inbox) if isinstance(message, Preview)), None)
        if preview is None or preview.stamp_s - self._looked_s < LOOK_EVERY_S - 1e-6:
            return []
        self._looked_s = preview.stamp_s
        picture = np.asarray(cv2.imdecode(np.frombuffer(preview.jpeg, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)
        boxes = self._detector.detect([picture])[0]
        camera, pose = for_picture(self._camera, picture.shape[1], picture.shape[0]), self._pose_at(preview.stamp_s)
        verdict = self._sightings.judge([Sighting.of(box, camera, pose, preview.stamp_s) for box in boxes])
        shown = _outlined(picture, boxes, _RED if verdict.near else _AMBER) if boxes else preview.jpeg
        said = [
            Traffic(preview.stamp_s, verdict.near),
            NetworkView("drones", shown, _caption(verdict, boxes), verdict.near),
        ]
        if verdict.fixed:
            said += [Caution(_FIXED)] if preview.stamp_s - self._fixed_s > FIXED_AFTER_S else []
            self._fixed_s = preview.stamp_s
        return said

    def _pose_at(self, stamp_s: float) -> Pose:
        """Without one, the camera is taken to stand still."""
        nearest = min(self._poses, key=lambda pose: abs(pose.received_s - stamp_s), default=None)
        return nearest.mission_from_camera if nearest else Pose.identity()


def _caption(verdict: Verdict, boxes: list[Box]) -> str:
    if verdict.near:
        return "Another drone is near"
    if verdict.fixed:
        return "Like a drone, but it stays put"
    return "Perhaps a drone" if boxes else ALL_CLEAR


def _outlined(picture: Image, boxes: list[Box], colour: tuple[int, int, int]) -> bytes:
    for box in boxes:
        cv2.rectangle(picture, (round(box.x0), round(box.y0)), (round(box.x1), round(box.y1)), colour, 2)
    return jpeg(picture, quality=75)
