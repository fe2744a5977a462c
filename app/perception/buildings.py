"""Outlines the buildings in a picture from above."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely

from app.errors import BadInput
from app.formats.aerial.photo import Aerial, AerialPhoto
from app.geometry.arrays import Floats, Image
from app.geometry.buildings import COARSEST_M, Building, largest_part
from app.perception.building_outlines import simplified, traced, without_overlaps
from app.perception.building_scale import judged_metres_per_pixel
from app.perception.building_tiles import joined, read_tile, tile_windows
from app.resources import resource_path
from app.tasks import TaskMap

if TYPE_CHECKING:
    from app.networks.building_net import BuildingNet

_TILE_PX, _OVERLAP_SHARE, _EDGE_PX = 768, 0.2, 3
DOUBTFUL = 0.3  # Worth a second look.


def shipped_weights() -> Path:
    return resource_path("models") / "buildings.safetensors"


@dataclass(frozen=True)
class BuildingDetector:
    network: BuildingNet
    least_confidence: float = DOUBTFUL
    turns: int = 2  # So many ways each tile is looked at, from 1 to 4.

    def detect(self, image: Image, metres_per_pixel: float | None) -> list[Building]:
        """From RGB of any size, in its pixels, the surest first."""
        return self.search(AerialPhoto(image), metres_per_pixel)

    def search(
        self,
        aerial: Aerial,
        metres_per_pixel: float | None = None,
        task_map: TaskMap = map,
        progress: Callable[[float], None] = lambda _: None,
    ) -> list[Building]:
        """Without a pixel size, the picture's own or given, it is judged."""
        metres_per_pixel = aerial.metres_per_pixel or metres_per_pixel or self.judge_pixel_size(aerial)
        if metres_per_pixel > COARSEST_M:
            raise BadInput(
                f"This picture's pixels are {metres_per_pixel:,.1f} m wide, too coarse to show a building. "
                f"Give one with pixels of at most {COARSEST_M:g} m."
            )
        square = np.array([aerial.pixel_aspect**0.5, aerial.pixel_aspect**-0.5])
        zoom = square * metres_per_pixel / self.network.design.metres_per_pixel
        windows = tile_windows(aerial.size_px, _TILE_PX / zoom, _OVERLAP_SHARE)
        tiles = (read_tile(aerial, window, zoom) for window in windows)

        def found() -> Iterator[list[Building]]:
            results = task_map(partial(_search_tile, self.network, self.turns), tiles)
            for done, (window, shares) in enumerate(zip(windows, results, strict=True), 1):
                corner, size = np.array(window[:2]), np.subtract(window[2:], window[:2])
                yield [building.moved(partial(_scaled, size, corner)) for building in shares]
                progress(done / len(windows))

        buildings = joined(windows, found(), _EDGE_PX / zoom.min())
        picture = shapely.box(0, 0, *aerial.size_px * square)
        squared = (each.moved(lambda at: at * square) for each in buildings if each.confidence >= self.least_confidence)
        simple = (Building(largest_part(simplified(each.outline) & picture), each.confidence) for each in squared)
        return [building.moved(lambda at: at / square) for building in simple]

    def judge_pixel_size(self, aerial: Aerial) -> float:
        """In metres, from how large the roofs look."""
        from app.networks.building_look import judge_zoom

        return judged_metres_per_pixel(aerial, partial(judge_zoom, self.network), self.network.design.metres_per_pixel)


def load_building_detector(
    weights: Path | None = None,
    least_confidence: float = DOUBTFUL,
    turns: int = BuildingDetector.turns,
    device: str = "cpu",
) -> BuildingDetector:
    from app.networks.building_net import read_network  # Brings torch.

    return BuildingDetector(read_network(weights or shipped_weights()).to(device), least_confidence, turns)


def _search_tile(network: BuildingNet, turns: int, tile: Image) -> list[Building]:
    """In shares of the tile's width and height."""
    from app.networks.building_look import look

    if (tile == tile[0, 0]).all():
        return []
    boxes, scores, masks = look(network, tile, turns)
    outlines = map(traced, masks, boxes.astype(float))
    return without_overlaps(
        [Building(outline, score) for outline, score in zip(outlines, scores.tolist(), strict=True) if outline.area]
    )


def _scaled(size: Floats, corner: Floats, shares: Floats) -> Floats:
    return corner + shares * size
