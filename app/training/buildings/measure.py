"""Mask AP50, by pycocotools."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np
import pycocotools.mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from app.formats.export.coco_results import CATEGORY, building_result
from app.perception.buildings import BuildingDetector


def mask_ap50(truth: dict[str, Any], results: list[dict[str, Any]], most_a_picture: int = 100) -> float:
    """`truth` is a COCO file's content."""
    if not results:
        return 0.0
    with redirect_stdout(io.StringIO()):
        labels = COCO()
        labels.dataset = {"info": {}, **truth}
        labels.createIndex()
        evaluation = COCOeval(labels, labels.loadRes([dict(result) for result in results]), "segm")
        evaluation.params.iouThrs, evaluation.params.maxDets = np.array([0.5]), [most_a_picture]
        evaluation.evaluate()
        evaluation.accumulate()
    return max(float(evaluation.eval["precision"][0, :, 0, 0, 0].mean()), 0.0)


def chips_ap50(detector: BuildingDetector, chips: Sequence[np.ndarray], metres_per_pixel: float) -> float:
    images, labels, results = [], [], []
    for image_id, chip in enumerate(chips):
        height, width = (numbers := np.asfortranarray(chip["building"])).shape
        images.append({"id": image_id, "width": width, "height": height})
        masks = (pycocotools.mask.encode((numbers == n).astype(np.uint8)) for n in np.unique(numbers[numbers > 0]))
        labels += [{"image_id": image_id, "segmentation": mask, "area": pycocotools.mask.area(mask)} for mask in masks]
        found = detector.detect(chip["colour"], metres_per_pixel)
        results += [building_result(building, (width, height), image_id) for building in found]
    annotations = [{**label, "id": n, "category_id": CATEGORY, "iscrowd": 0} for n, label in enumerate(labels, 1)]
    return mask_ap50({"images": images, "annotations": annotations, "categories": [{"id": CATEGORY}]}, results, 1000)
