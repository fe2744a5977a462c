"""COCO's average precision at one overlap, by pycocotools."""

import io
from contextlib import redirect_stdout
from typing import Any, Literal

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def coco_ap(
    truth: dict[str, Any],
    results: list[dict[str, Any]],
    kind: Literal["bbox", "segm"],
    least_overlap: float,
    most_a_picture: int,
) -> float:
    """`truth` is the content of a COCO file with one category."""
    if not results:
        return 0.0
    with redirect_stdout(io.StringIO()):
        labels = COCO()
        labels.dataset = {"info": {}, **truth}
        labels.createIndex()
        evaluation = COCOeval(labels, labels.loadRes([dict(result) for result in results]), kind)
        evaluation.params.iouThrs, evaluation.params.maxDets = np.array([least_overlap]), [most_a_picture]
        evaluation.evaluate()
        evaluation.accumulate()
    return max(float(evaluation.eval["precision"][0, :, 0, 0, 0].mean()), 0.0)


def coco_truth(images: list[dict[str, Any]], labels: list[dict[str, Any]], category: int) -> dict[str, Any]:
    """Each label has its `image_id`, its shape and its `area`."""
    annotations = [{**label, "id": n, "category_id": category, "iscrowd": 0} for n, label in enumerate(labels, 1)]
    return {"images": images, "annotations": annotations, "categories": [{"id": category}]}
