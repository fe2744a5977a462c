"""What the two networks make of a rig's four pictures, and how that is drawn for the operator."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from app.drones.light import DARK_PCT, brightness_pct
from app.drones.rig_protocol import CAMERA
from app.geometry.arrays import Image
from app.messages import NetworkView, RigReading
from app.missions.goto.rig.glimpses import FAINT, Glimpses
from app.perception.drones import Box, load_drone_detector
from app.perception.obstacles import FARTHEST_M, HALF_HEIGHT_M, HALF_WIDTH_M, REACH_M, ObstacleSensor, Sight, decoded
from app.planning.fusion.rule import LEVEL_SIDES
from app.slam.pictures import jpeg

_RED, _BLUE, _AMBER = (255, 60, 50), (90, 200, 255), (255, 190, 40)


@dataclass(frozen=True, eq=False)
class Seen:
    sight: Sight
    boxes: list[list[Box]]  # Round other drones, for each camera.
    images: list[Image]


class Eyes(Protocol):
    def look(self, reading: RigReading, height_m: float) -> Seen | None:
        """None if the pictures are of no use."""


class NetworkEyes:
    def __init__(self, detector_weights: Path | None = None, obstacle_weights: Path | None = None) -> None:
        self._sensor, self._detector = ObstacleSensor(obstacle_weights), load_drone_detector(detector_weights, FAINT)
        self._glimpses = Glimpses()
        self._last: tuple[bytes, ...] = ()
        blank = [np.zeros((CAMERA.height, CAMERA.width, 3), np.uint8)] * len(LEVEL_SIDES)
        self._sensor.see(blank, 1.0)  # A network's first run is slow, and must not happen in the air.
        self._detector.detect(blank)

    def look(self, reading: RigReading, height_m: float) -> Seen | None:
        """A camera that is dark counts as blocked."""
        is_frozen, self._last = bool(set(reading.jpegs) & set(self._last)), reading.jpegs
        try:
            images = [decoded(picture) for picture in reading.jpegs]
        except ValueError:
            return None
        dark = np.array([brightness_pct(image) < DARK_PCT for image in images])
        if is_frozen or len(images) != len(LEVEL_SIDES) or dark.all():
            return None
        sight = self._sensor.see(images, height_m)
        sight.chances[dark], sight.clear_m[dark], sight.fan_m[dark] = 1.0, 0.0, np.nan
        return Seen(sight, self._glimpses.heeded(self._detector.detect(images), reading.sensed_s), images)


def views(seen: Seen) -> list[NetworkView]:
    """The frame in each is the far end of the box that must be empty."""
    shown = []
    for side, image, boxes in zip(LEVEL_SIDES, seen.images, seen.boxes, strict=False):
        is_blocked, clear_m = bool(seen.sight.blocked[side]), float(seen.sight.clear_m[side])
        half_px = np.array([HALF_WIDTH_M, HALF_HEIGHT_M]) * CAMERA.fx / REACH_M
        image, centre_px = image.copy(), np.array([CAMERA.cx, CAMERA.cy])
        for box in (Box(*(centre_px - half_px), *(centre_px + half_px)), *boxes):
            colour = _AMBER if box in boxes else _RED if is_blocked else _BLUE
            cv2.rectangle(image, (round(box.x0), round(box.y0)), (round(box.x1), round(box.y1)), colour, 2)
        length = f" for about {clear_m:.0f} m" if REACH_M < clear_m < FARTHEST_M - 1 else ""
        caption = (f"Blocked at {clear_m:.1f} m" if clear_m else "Blocked") if is_blocked else f"Free{length}"
        caption += ". Another drone" if boxes else ""
        shown.append(NetworkView(side.name.lower(), jpeg(image, quality=70), caption, is_blocked or bool(boxes)))
    return shown
