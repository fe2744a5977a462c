"""Aerial pictures with white roofs, and the station's real job with a detector that looks for just those."""

import shutil
from unittest.mock import patch

import cv2
import numpy as np
import shapely

from app.geometry.buildings import Building
from app.station.aerial import picture_job
from app.station.jobs.kinds import JobKind
from app.station.missions import PICTURE
from app.store.models import MissionStatus
from tests.formats.maps import write_geotiff

WHITE_ROOFS = JobKind("tests.station.pictures:detect_white_roofs", "long", makes_mission=True)
PLACE = -1.8262, 51.1789
ROOFS_PX = [(40, 60, 60, 80), (150, 40, 190, 64), (200, 200, 232, 230)]  # The first one's middle is at PLACE.
METRES_PER_PIXEL = 0.4


def roofs():
    pixels = np.full((300, 300, 3), (60, 90, 50), "u1")
    for left, top, right, bottom in ROOFS_PX:
        pixels[top:bottom, left:right] = 255
    return pixels


def write_village(path):
    return write_geotiff(path, np.moveaxis(roofs(), -1, 0), PLACE, pixel_size=METRES_PER_PIXEL)


def _white_roofs(aerial, task_map, progress):
    is_white = aerial.read((0, 0, *aerial.size_px), aerial.size_px).min(axis=2) > 200
    boxes = sorted(cv2.connectedComponentsWithStats(is_white.astype("u1"))[2][1:, :4].tolist())
    return [Building(shapely.box(x, y, x + w, y + h), 0.9 - 0.2 * at) for at, (x, y, w, h) in enumerate(boxes)]


def detect_white_roofs(folder, params, progress=lambda _: None):
    with patch.object(picture_job, "find_buildings", _white_roofs):
        return picture_job.detect_job(folder, params, progress)


def add_picture(station, path):
    """As its upload and its job would, but in this process."""
    mission = station.missions.add(PICTURE, path.stem, {"file": path.name})
    detect_white_roofs(station.missions.folder(mission), {"source": shutil.copy(path, path.with_suffix(".sent"))})
    station.missions.end(mission.id, MissionStatus.COMPLETE, None)
    return mission
