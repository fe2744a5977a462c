"""How good a detector's boxes are."""

from collections.abc import Sequence
from typing import Any

from app.geometry.arrays import Floats
from app.perception.drones_boxes import Box
from app.training.coco_measure import coco_ap, coco_truth

LEAST_SCORE = 0.05  # Doubtful boxes count too, since the measure ranks them.
_CATEGORY, _MOST_A_PICTURE = 1, 100


def average_precision(found: Sequence[Sequence[Box]], truths: Sequence[Floats], least_overlap: float = 0.5) -> float:
    """COCO's. Each picture has its boxes, and its true ones as rows."""
    results, labels = [], []
    for image_id, (boxes, rows) in enumerate(zip(found, truths, strict=True)):
        results += [_coco_box(box, image_id) for box in boxes]
        labels += [_coco_box(Box(*row[:4].tolist()), image_id) for row in rows]
    truth = coco_truth([{"id": image_id} for image_id in range(len(truths))], labels, _CATEGORY)
    return coco_ap(truth, results, "bbox", least_overlap, _MOST_A_PICTURE)


def _coco_box(box: Box, image_id: int) -> dict[str, Any]:
    bbox = [box.x0, box.y0, box.x1 - box.x0, box.y1 - box.y0]
    return {"image_id": image_id, "category_id": _CATEGORY, "bbox": bbox, "area": box.area, "score": box.score}
