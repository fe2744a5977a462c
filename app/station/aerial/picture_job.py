"""The job that opens an aerial picture and finds its buildings. Only the job's own process imports it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from rasterio.control import GroundControlPoint
from rasterio.transform import from_gcps

from app.errors import MeshpilotError
from app.formats.aerial.picture import AerialPhoto, open_aerial
from app.formats.aerial.picture_folder import AERIAL_FILE, Picture, prepare_picture, write_found, write_geotiff
from app.formats.atomic import replacing
from app.messages import JobProgress
from app.missions.picture_jobs.building_search import find_buildings
from app.runtime.cluster import open_cluster
from app.settings import load_settings
from app.station.simulation.scenes import AREAS, SimulatedArea
from app.station.simulation.top_views import top_view

_PREPARED = 0.1  # Of the whole job.
_BEYOND_AREA_M = 2.0


def detect_job(folder: Path, params: dict[str, Any], progress: Callable[[JobProgress], None]) -> dict[str, Any]:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / AERIAL_FILE
    if not path.exists() and "scene" in params:
        progress(JobProgress("Photographing the simulated scene", 0.0))
        _photograph(AREAS[params["scene"]], path, data_dir=folder.parents[1])
    elif not path.exists():
        Path(params["source"]).replace(path)
    if Picture.load(folder) is None:
        progress(JobProgress("Preparing the picture", _PREPARED / 2))
        prepare_picture(folder)

    def searched(share: float) -> None:
        progress(JobProgress("Looking for buildings", _PREPARED + (1 - _PREPARED) * share))

    searched(0.0)
    with open_aerial(path) as aerial, open_cluster(load_settings().scheduler) as task_map:
        found = find_buildings(aerial, task_map=task_map, progress=searched)
        write_found(folder, [each.moved(aerial.to_earth) for each in found] if aerial.metres_per_pixel else found)
    return {"status": "complete", "reason": None, "buildings": len(found)}


def _photograph(scene: SimulatedArea, path: Path, data_dir: Path) -> None:
    """The scene's area, cut from its top view, which has take-off in the middle, x up and y to the left."""
    if (view := top_view(data_dir, scene.name, is_flying=lambda: False)) is None:
        raise MeshpilotError("The simulator could not draw the scene. For the cause, run: meshpilot doctor")
    with PIL.Image.open(view) as stored:
        pixels = np.asarray(stored.convert("RGB"))
    middle_px, px_per_m = len(pixels) / 2, len(pixels) / (2 * scene.top_view_reach_m)
    ends_m = np.max(scene.area_m, axis=0) + _BEYOND_AREA_M, np.min(scene.area_m, axis=0) - _BEYOND_AREA_M
    (top, left), (bottom, right) = np.round(middle_px - px_per_m * np.array(ends_m)).astype(int)
    corners_px = np.array([(top, left), (top, right), (bottom, left), (bottom, right)])
    corners_deg = scene.origin.to_earth((middle_px - corners_px) / px_per_m)
    ties = [GroundControlPoint(*tie) for tie in np.hstack([corners_px - (top, left), corners_deg]).tolist()]
    with replacing(path) as unfinished:
        write_geotiff(unfinished, AerialPhoto(pixels[top:bottom, left:right]), from_gcps(ties))
