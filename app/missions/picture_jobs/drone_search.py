"""Finds drones in a user's photos, as COCO results."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.capture.photos import SEPARATE_VIDEO, Photo, UnusablePhoto, find_photos
from app.errors import BadInput
from app.formats.export.coco_results import CATEGORY, image_ids
from app.messages import JobProgress
from app.perception.drones import Box, load_drone_detector

_SIDE_PX = 1024


@dataclass(frozen=True)
class Findings:
    results: list[dict[str, Any]]
    searched: int
    skipped: dict[str, str]  # Why, by name.


def search_photos(
    source: Path, weights: Path | None, least_score: float, show: Callable[[JobProgress], None] = lambda _: None
) -> Findings:
    """`source` is a photo or a folder of them. Boxes are in pixels of the upright photo at its full size."""
    found = find_photos(source)
    results: list[dict[str, Any]] = []
    searched = 0
    skipped = {name: reason.replace(SEPARATE_VIDEO, "it is a video") for name, reason in found.skipped.items()}
    if found.photos:
        detector = load_drone_detector(weights, least_score, _SIDE_PX)
        ids = image_ids([photo.path for photo in found.photos])
        for done, (photo, image_id) in enumerate(zip(found.photos, ids, strict=True)):
            show(JobProgress("Looking for drones", done / len(found.photos)))
            try:
                results += [_result(box, photo, image_id) for box in detector.detect([photo.load()])[0]]
                searched += 1
            except UnusablePhoto as reason:
                skipped[photo.name] = str(reason)
    if not searched:
        why = next((f" ({name} was skipped: {reason})" for name, reason in skipped.items()), "")
        raise BadInput(
            f"{source} holds no usable photo{why}. Give a JPEG, PNG, TIFF or HEIC photo, or a folder of them."
        )
    return Findings(results, searched, skipped)


def _result(box: Box, photo: Photo, image_id: int) -> dict[str, Any]:
    across, down = photo.full_size[0] / photo.width, photo.full_size[1] / photo.height
    bbox = box.x0 * across, box.y0 * down, (box.x1 - box.x0) * across, (box.y1 - box.y0) * down
    return {
        "image_id": image_id,
        "file_name": photo.name,
        "category_id": CATEGORY,
        "bbox": [round(px, 2) for px in bbox],
        "score": round(box.score, 4),
    }
