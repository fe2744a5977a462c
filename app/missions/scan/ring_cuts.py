"""Words for the part of a ring that the fence and the no-fly zones bar."""

import math

import numpy as np
import shapely

from app.geometry.arrays import Floats
from app.geometry.scan_plan import ScanPlan

_SIDES = ("far", "left", "near", "right")
_NAMED_SHARE = 0.2  # Of the cut, for a side or a cause to be named.


def describe_cut(plan: ScanPlan, target_m: shapely.Polygon, cut_m: Floats, share: float) -> str:
    """From N x 2 evenly spaced places on the barred part, and its share of the ring."""
    places_m = shapely.points(cut_m)
    by_zone = np.mean(shapely.distance(plan.zones_m, places_m) <= shapely.distance(plan.fence_m.exterior, places_m))
    cause = "The fence and a no-fly zone cut"
    if not _NAMED_SHARE <= by_zone <= 1 - _NAMED_SHARE:
        cause = "A no-fly zone cuts" if by_zone > _NAMED_SHARE else "The fence cuts"
    centre_m = complex(*target_m.centroid.coords[0])
    quarters = np.round(np.angle((cut_m @ [1, 1j] - centre_m) * centre_m.conjugate()) / (math.pi / 2)).astype(int) % 4
    *sides, last = (side for quarter, side in enumerate(_SIDES) if np.mean(quarters == quarter) >= _NAMED_SHARE)
    where = f"{', '.join(sides)} and {last} sides" if sides else f"{last} side"
    return f"{cause} {max(round(100 * share), 1)} % of the ring, on the target's {where} as seen from take-off."
