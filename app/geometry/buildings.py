"""A building as it is seen from above."""

from collections.abc import Callable
from dataclasses import dataclass

import shapely
from shapely import Polygon

from app.geometry.arrays import Floats

SURE = 0.6  # The paper's threshold: a building of lower confidence is more often than not something else.
FINEST_M, COARSEST_M = 0.002, 1.5  # The sizes of a pixel at which buildings can be outlined.


@dataclass(frozen=True)
class Building:
    outline: Polygon  # Whoever holds it says whether in pixels, metres or degrees.
    confidence: float  # From 0 to 1. One that a person drew has 1.

    def moved(self, there_from_here: Callable[[Floats], Floats]) -> "Building":
        """The same building in another frame. The function takes and gives N x 2 points."""
        return Building(shapely.transform(self.outline, there_from_here), self.confidence)


def largest_part(shape: shapely.Geometry) -> Polygon:
    """Its largest polygon, valid and with the holes filled. Empty if it has no area."""
    parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(shape)))
    polygons = (Polygon(part.exterior) for part in parts if isinstance(part, Polygon))
    return max(polygons, key=lambda polygon: polygon.area, default=Polygon())
