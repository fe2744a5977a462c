"""How good a detector's outlines are: mask AP50."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pycocotools.mask

from app.formats.export.coco_results import CATEGORY, building_result
from app.perception.buildings import BuildingDetector
from app.training.coco_measure import coco_ap, coco_truth


def mask_ap50(truth: dict[str, Any], results: list[dict[str, Any]], most_a_picture: int = 100) -> float:
    """`truth` is a COCO file's content."""
    return coco_ap(truth, results, "segm", 0.5, most_a_picture)


def chips_ap50(detector: BuildingDetector, chips: Sequence[np.ndarray], metres_per_pixel: float) -> float:
    images, labels, results = [], [], []
    for image_id, chip in enumerate(chips):
        height, width = (numbers := np.asfortranarray(chip["building"])).shape
        images.append({"id": image_id, "width": width, "height": height})
        masks = (pycocotools.mask.encode((numbers == n).astype(np.uint8)) for n in np.unique(numbers[numbers > 0]))
        labels += [{"image_id": image_id, "segmentation": mask, "area": pycocotools.mask.area(mask)} for mask in masks]
        found = detector.detect(chip["colour"], metres_per_pixel)
        results += [building_result(building, (width, height), image_id) for building in found]
    return mask_ap50(coco_truth(images, labels, CATEGORY), results, 1000)
