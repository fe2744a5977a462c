"""Finds the buildings in a user's photos and GeoTIFFs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from app.capture.photos import SEPARATE_VIDEO, list_photos
from app.errors import BadInput
from app.formats.aerial import Aerial, open_aerial
from app.formats.coco_results import building_result, image_ids
from app.geometry.buildings import Building
from app.messages import JobProgress
from app.perception.building_outlines import without_overlaps
from app.perception.buildings import BuildingDetector, load_building_detector
from app.tasks import TaskMap

_STAGE = "Looking for buildings"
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
            {"file_name": name, **building_result(building, aerial.size_px, image_id)}
            for name, image_id, aerial, buildings in self._found(must_be_placed=False)
            for building in buildings
        ]

    def on_earth(self) -> list[Building]:
        """Where pictures overlap, a building is given once."""
        found = self._found(must_be_placed=True)
        return without_overlaps([each.moved(aerial.to_earth) for *_, aerial, buildings in found for each in buildings])

    def _found(self, *, must_be_placed: bool) -> Iterator[tuple[str, int, Aerial, list[Building]]]:
        paths, skipped = list_photos(self.source)
        self.skipped = {name: f"{why.replace(SEPARATE_VIDEO, 'it is a video')}." for name, why in skipped.items()}
        for done, (name, image_id) in enumerate(zip(paths, image_ids(list(paths.values())), strict=True)):
            progress = partial(self._show, done, len(paths))
            progress(0)
            try:
                with open_aerial(paths[name]) as aerial:
                    if must_be_placed and aerial.metres_per_pixel is None:
                        raise BadInput(_NO_PLACE)
                    buildings = self.detector.search(aerial, self.metres_per_pixel, self.task_map, progress)
                    self.searched += 1
                    yield name, image_id, aerial, buildings
            except BadInput as error:
                self.skipped[name] = str(error)
        if not self.searched:
            reasons = (f"{name}: {reason}" for name, reason in reversed(self.skipped.items()))
            raise BadInput(next(reasons, f"{self.source} holds no picture. Give photos or GeoTIFFs."))

    def _show(self, done: int, count: int, share: float) -> None:
        self.show(JobProgress(_STAGE, (done + share) / count))
