"""The stage that finds buildings in the drones' snapshots, and lays them on the ground."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import shapely

from app.errors import BadInput
from app.formats.report.survey_backdrop import Backdrop
from app.formats.survey.looks import Look, Ring, Sighting, append_look
from app.geometry.arrays import Floats, Image
from app.geometry.buildings import SURE, Building
from app.messages import Caution, FromDrone, Message, NetworkView, Snapshot, vector3
from app.messages.survey import Spotted
from app.missions.survey.findings import Findings
from app.missions.survey.hand import LAYER_SLACK_M
from app.missions.survey.track import USUAL_ROOF_M
from app.slam.pictures import jpeg

_LOWEST_M = 8.0
_STEEPEST_RAY = math.tan(math.radians(70))  # From straight down. Beyond it, a degree of error is many metres.
_EDGE_SHARE = 0.01  # Of the picture's width.
_PUBLISH_EVERY_S = 2.0
_VIEW_PX = 480
_GREEN, _AMBER = (60, 220, 150), (255, 190, 40)

Detect = Callable[[Image, float], list[Building]]  # Given the metres that a pixel covers.


class Spotter:
    """It holds only each drone's newest snapshot, so a slow computer skips pictures and does not fall behind."""

    def __init__(self, findings: Findings, looks_path: Path, layers_m: Mapping[int, float], detect: Detect) -> None:
        self._findings, self._looks_path, self._layers_m, self._detect = findings, looks_path, layers_m, detect
        self._backdrop = Backdrop(findings.folder.backdrop_path, findings.plan, findings.frame)
        self._waiting: dict[int, Snapshot] = {}
        self._published_s, self._has_news, self._is_barred = -math.inf, True, False

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        for message in inbox:
            if isinstance(message, FromDrone) and isinstance(message.message, Snapshot):
                self._waiting[message.drone] = message.message
        said: list[Message] = []
        while self._waiting and not said:
            drone = next(iter(self._waiting))
            said += filter(None, [self.look_at(drone, self._waiting.pop(drone))])
        if self._has_news and now_s - self._published_s >= _PUBLISH_EVERY_S:
            self._published_s = now_s
            said += self._news()
        return said

    def look_at(self, drone: int, snapshot: Snapshot) -> NetworkView | None:
        """None if the picture was not worth searching."""
        camera, place_m = snapshot.camera, snapshot.survey_from_camera.translation
        corners_px = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (camera.width, camera.height)
        rays = _rays(snapshot, corners_px)
        if place_m[2] < _LOWEST_M or (np.hypot(*rays[:, :2].T) > -_STEEPEST_RAY * rays[:, 2]).any():
            return None
        is_close = bool(place_m[2] < self._layers_m[drone] + LAYER_SLACK_M)
        look = Look(drone, vector3(place_m.round(2)), _on_ground_m(snapshot, corners_px), is_close)
        if not self._findings.is_new(look):
            return None
        found = self._detect(snapshot.image, float(place_m[2] - USUAL_ROOF_M) / camera.fx)
        look = replace(look, sightings=tuple(_sighting(snapshot, building) for building in found))
        append_look(self._looks_path, look)
        self._findings.add(look)
        self._backdrop.lay(snapshot.image, np.array(look.footprint_m))
        self._has_news = True
        sure = sum(building.confidence >= SURE for building in found)
        return NetworkView("buildings", _outlined(snapshot.image, found), f"Drone {drone}: {sure} in view")

    def publish(self) -> Spotted:
        self._backdrop.save()
        return self._findings.publish()

    def _news(self) -> list[Message]:
        """A user who has left buildings.geojson half edited must not end the flight by that."""
        try:
            spotted = self.publish()
        except (BadInput, PermissionError) as error:
            was_barred, self._is_barred = self._is_barred, True
            return [] if was_barred else [Caution(f"The buildings cannot be written for now. {error}")]
        self._has_news = self._is_barred = False
        return [spotted]


def _rays(snapshot: Snapshot, pixels: Floats) -> Floats:
    """An outline counts from the first pixel's corner, and a camera from its centre."""
    return snapshot.camera.rays(pixels - 0.5) @ snapshot.survey_from_camera.rotation.T


def _on_ground_m(snapshot: Snapshot, pixels: Floats) -> Ring:
    rays, place_m = _rays(snapshot, pixels), snapshot.survey_from_camera.translation
    points_m = place_m[:2] - place_m[2] * rays[:, :2] / rays[:, 2:]
    return tuple((x_m, y_m) for x_m, y_m in points_m.round(2).tolist())


def _sighting(snapshot: Snapshot, building: Building) -> Sighting:
    camera, ring_px = snapshot.camera, shapely.get_coordinates(building.outline.exterior)[:-1]
    is_cut = not camera.contains(ring_px, margin_px=_EDGE_SHARE * camera.width).all()
    return Sighting(_on_ground_m(snapshot, ring_px), round(float(building.confidence), 3), is_cut)


def _outlined(image: Image, buildings: Sequence[Building]) -> bytes:
    scale = _VIEW_PX / image.shape[1]
    small = np.asarray(cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
    for building in buildings:
        ring_px = np.round(scale * shapely.get_coordinates(building.outline.exterior)).astype(np.int32)
        cv2.polylines(small, [ring_px], True, _GREEN if building.confidence >= SURE else _AMBER, 2, cv2.LINE_AA)
    return jpeg(small, quality=75)
