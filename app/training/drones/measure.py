"""How good a detector's boxes are."""

from collections.abc import Sequence

import numpy as np

from app.geometry.arrays import Floats
from app.perception.drones_boxes import Box, overlaps

LEAST_SCORE = 0.05  # Doubtful boxes count too, since the measure ranks them.


def average_precision(found: Sequence[Sequence[Box]], truths: Sequence[Floats], least_overlap: float = 0.5) -> float:
    """COCO's, over 101 recalls. Each picture has its boxes, best first, and its true ones as rows."""
    verdicts: list[tuple[float, bool]] = []
    for boxes, left in zip(found, truths, strict=True):
        for box in boxes:
            shares = overlaps(np.array(box), left)[0]
            if hit := bool(shares.max(initial=0) >= least_overlap):
                left = np.delete(left, shares.argmax(), axis=0)
            verdicts.append((box.score, hit))
    hits = np.cumsum([hit for _, hit in sorted(verdicts, key=lambda verdict: -verdict[0])])
    precisions, recalls = hits / np.arange(1, len(hits) + 1), hits / max(sum(map(len, truths)), 1)
    return float(np.mean([precisions[recalls >= recall].max(initial=0) for recall in np.linspace(0, 1, 101)]))
