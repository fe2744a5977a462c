"""What the detectors find, as COCO's results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pycocotools.mask

from app.geometry.buildings import Building

CATEGORY = 1
_MOST_RLE_PIXELS = 2**31 - 1  # pycocotools counts them in 32 bits.


def image_ids(paths: Sequence[Path]) -> list[int]:
    """COCO's tools take a file that is named by a number to have that id."""
    numbers = [int(path.stem) for path in paths if path.stem.isdecimal() and len(path.stem) < 16]
    return numbers if len(set(numbers)) == len(paths) else list(range(1, len(paths) + 1))


def building_result(building: Building, size_px: tuple[int, int], image_id: int) -> dict[str, Any]:
    """Its segmentation is RLE, as the format asks; in a picture too large for that, a polygon."""
    (width, height), (left, top, right, bottom) = size_px, building.outline.bounds
    segmentation: Any = [np.round(building.outline.exterior.coords[:-1], 2).ravel().tolist()]
    if width * height <= _MOST_RLE_PIXELS:
        [rle] = pycocotools.mask.frPyObjects(segmentation, height, width)
        segmentation = {"size": [height, width], "counts": rle["counts"].decode()}
    return {
        "image_id": image_id,
        "category_id": CATEGORY,
        "bbox": [round(px, 2) for px in (left, top, right - left, bottom - top)],
        "segmentation": segmentation,
        "score": round(building.confidence, 4),
    }
