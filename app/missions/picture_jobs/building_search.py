"""Finds the buildings in a user's photos and GeoTIFFs."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from shapely import Polygon

from app.capture.photos import SEPARATE_VIDEO, list_photos
from app.errors import BadInput
from app.formats.aerial.picture import Aerial, open_aerial
from app.formats.export.coco_results import building_result, image_ids
from app.geometry.buildings import Building
from app.messages import JobProgress
from app.perception.building_sheets import joined_sheets
from app.perception.buildings import BuildingDetector, load_building_detector
from app.tasks import TaskMap

_STAGE = "Looking for buildings"
_SMALL_BYTES = 20_000_000
_NO_PLACE = (
    "It does not say where on earth it lies, and GeoJSON needs that. "
    "Give a GeoTIFF with its coordinate system inside, or end --out with .json for outlines in pixels."
)


def find_buildings(
    aerial: Aerial,
    weights: Path | None = None,
    task_map: TaskMap = map,
    progress: Callable[[float], None] | None = None,
) -> list[Building]:
    """In pixels, the surest first, doubtful ones too. `progress` is told the share that is done."""
    return load_building_detector(weights).search(aerial, None, task_map, progress or (lambda _: None))


@dataclass(frozen=True)
class _Found:
    size_px: tuple[int, int]
    buildings: list[Building]  # In degrees if there is a footprint, else in pixels.
    footprint_deg: Polygon | None = None


@dataclass
class PictureSearch:
    """Of a picture, or a folder of them. In a folder, one that cannot be used is skipped."""

    source: Path
    detector: BuildingDetector
    metres_per_pixel: float | None = None
    task_map: TaskMap = map
    show: Callable[[JobProgress], None] = lambda _: None
    searched: int = 0
    skipped: dict[str, str] = field(default_factory=dict)  # Why, by name.

    def coco_results(self) -> list[dict[str, Any]]:
        """In pixels of the upright picture."""
        return [
            {"file_name": name, **building_result(building, found.size_px, image_id)}
            for name, image_id, found in self._search_all(on_earth=False)
            for building in found.buildings
        ]

    def on_earth(self) -> list[Building]:
        """A building that lies in several pictures is given once."""
        sheets = [found for *_, found in self._search_all(on_earth=True)]
        return joined_sheets([sheet.footprint_deg for sheet in sheets], [sheet.buildings for sheet in sheets])

    def _search_all(self, *, on_earth: bool) -> list[tuple[str, int, _Found]]:
        """Among several pictures a small one is a task by itself, since its few tiles would leave workers idle."""
        paths, skipped = list_photos(self.source)
        search = partial(_search_file, self.detector, self.metres_per_pixel, on_earth)
        small = [name for name, path in paths.items() if len(paths) > 1 and _is_small(path)]
        outcomes: dict[str, _Found | str] = {}
        self._show(0, len(paths), 0)
        answers = self.task_map(partial(_search_content, search), (paths[name].read_bytes() for name in small))
        for name, outcome in zip(small, answers, strict=True) if small else ():
            outcomes[name] = outcome
            self._show(len(outcomes), len(paths), 0)
        for name, path in paths.items():
            if name not in outcomes:
                outcomes[name] = search(path, self.task_map, partial(self._show, len(outcomes), len(paths)))
        self.skipped = {name: why for name, why in outcomes.items() if isinstance(why, str)}
        self.skipped |= {name: f"{why.replace(SEPARATE_VIDEO, 'it is a video')}." for name, why in skipped.items()}
        named = zip(paths, image_ids(list(paths.values())), strict=True)
        results = [(name, image_id, found) for name, image_id in named if isinstance(found := outcomes[name], _Found)]
        if not results:
            reasons = (f"{name}: {reason}" for name, reason in self.skipped.items())
            raise BadInput(next(reasons, f"{self.source} holds no picture. Give photos or GeoTIFFs."))
        self.searched = len(results)
        return results

    def _show(self, done: int, count: int, share: float) -> None:
        self.show(JobProgress(_STAGE, (done + share) / max(count, 1)))


def _is_small(path: Path) -> bool:
    return path.is_file() and os.access(path, os.R_OK) and path.stat().st_size <= _SMALL_BYTES


def _search_content(search: Callable[[Path], _Found | str], content: bytes) -> _Found | str:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "picture")).write_bytes(content)
        return search(path)


def _search_file(
    detector: BuildingDetector,
    metres_per_pixel: float | None,
    on_earth: bool,
    path: Path,
    task_map: TaskMap = map,
    progress: Callable[[float], None] = lambda _: None,
) -> _Found | str:
    """Or why the file cannot be used."""
    try:
        with open_aerial(path) as aerial:
            if on_earth and aerial.metres_per_pixel is None:
                return _NO_PLACE
            buildings = detector.search(aerial, metres_per_pixel, task_map, progress)
            if not on_earth:
                return _Found(aerial.size_px, buildings)
            return _Found(aerial.size_px, [each.moved(aerial.to_earth) for each in buildings], aerial.footprint_deg)
    except BadInput as error:
        return str(error)
