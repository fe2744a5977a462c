"""From masks to outlines that do not overlap, and have few enough corners for a person to edit."""

from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from shapely import Polygon, affinity

from app.geometry.arrays import Floats, Ints
from app.geometry.buildings import Building, largest_part

_TRACED_PX = 112
_NMS = 0.1  # The paper's, as intersection over union.
_MOST_INSIDE = 0.5  # Of a building's area, in a surer one.
_RECTANGULAR = 0.88  # The share of its tightest rectangle that an outline must fill to become it.
_TOLERANCE = 0.05  # Of the side of a square as large.


def traced(mask: Floats, box: Floats) -> Polygon:
    """The largest patch of a mask that is stretched over the box. Empty if there is none."""
    inside = cv2.resize(mask, (_TRACED_PX, _TRACED_PX), interpolation=cv2.INTER_LINEAR) > 0.5
    contours, _ = cv2.findContours(inside.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    contour = max(contours, key=cv2.contourArea, default=None)
    if contour is None or len(contour := cv2.approxPolyDP(contour, 1.0, closed=True)) < 3:
        return Polygon()
    return largest_part(Polygon(box[:2] + contour[:, 0] / (_TRACED_PX - 1) * (box[2:] - box[:2])))


def without_overlaps(buildings: Sequence[Building]) -> list[Building]:
    """Non-maximum suppression. Gives the surest first."""
    ranked = sorted(buildings, key=lambda building: -building.confidence)
    outlines = np.array([building.outline for building in ranked], object)
    surer, other = shapely.STRtree(outlines).query(outlines, "intersects")
    surer, other = surer[surer < other], other[surer < other]
    areas, shared = shapely.area(outlines), shapely.area(shapely.intersection(outlines[surer], outlines[other]))
    clash = (shared > _NMS * (areas[surer] + areas[other] - shared)) | (shared > _MOST_INSIDE * areas[other])
    kept = np.ones(len(ranked), bool)
    for winner, loser in sorted(zip(surer[clash], other[clash], strict=True)):
        kept[loser] &= not kept[winner]
    return [building for building, keep in zip(ranked, kept, strict=True) if keep]


def united(pieces: Sequence[Building], first: Ints, second: Ints, gap: float = 0) -> list[Building]:
    """Pieces `first[i]` and `second[i]` are of one building. Cracks of up to twice `gap` between them are closed."""
    links = coo_array((np.ones(len(first)), (first, second)), shape=(len(pieces), len(pieces)))
    groups = defaultdict(list)
    for piece, group in zip(pieces, connected_components(links, directed=False)[1], strict=True):
        groups[group].append(piece)
    return [_union(group, gap) if len(group) > 1 else group[0] for group in groups.values()]


def _union(pieces: list[Building], gap: float) -> Building:
    outlines = [piece.outline for piece in pieces]
    closed = shapely.union_all(shapely.buffer(outlines, gap, join_style="mitre")).buffer(-gap, join_style="mitre")
    confidence = np.average([piece.confidence for piece in pieces], weights=shapely.area(outlines))
    return Building(largest_part(closed), float(confidence))


def simplified(outline: Polygon) -> Polygon:
    """Both axes must have the same unit on the ground."""
    rectangle = outline.minimum_rotated_rectangle
    if (share := outline.area / rectangle.area) >= _RECTANGULAR:
        return affinity.scale(rectangle, share**0.25, share**0.25)
    return largest_part(outline.simplify(_TOLERANCE * outline.area**0.5))
