"""What the fence and the no-fly zones cost a finished scan, judged round the target that was really there."""

from collections.abc import Iterator

import numpy as np
import shapely
from scipy.spatial import KDTree

from app.geometry.arrays import Mask
from app.geometry.paths import resampled
from app.geometry.scan_plan import ScanPlan
from app.mapping.target.coverage import ModelCoverage
from app.messages import Grade
from app.missions.scan.ring_cuts import describe_cut
from app.planning.scan.known import CLEARANCE_M
from app.planning.scan.leg import SPACING_M

_WALL_COSINE = 0.7
_MISPLACED_M = 1.0


def bounds_cost(plan: ScanPlan | None, coverage: ModelCoverage | None) -> tuple[str, ...]:
    """Warnings for the report."""
    if plan is None or coverage is None or not plan.keep_out_m:
        return ()
    return (*_misplaced(plan, coverage.target.outline), *_cut(plan, coverage))


def _misplaced(plan: ScanPlan, outline_m: shapely.Polygon) -> Iterator[str]:
    """A generous region is no sign of it, so only what stands outside the region counts."""
    off_m = shapely.distance(plan.region_m, shapely.points(outline_m.exterior.coords)).max()
    if off_m > _MISPLACED_M:
        yield (
            f"The target reaches {off_m:.1f} m outside its drawn outline, so the fence and the zones may have been as "
            "far off. Check the take-off point and its heading before you fly here again."
        )


def _cut(plan: ScanPlan, coverage: ModelCoverage) -> Iterator[str]:
    outline_m, skin = coverage.target.outline, coverage.target.skin
    ring_m = resampled(shapely.get_coordinates(outline_m.convex_hull.buffer(plan.standoff_m)), SPACING_M)
    barred = shapely.dwithin(
        shapely.union_all(plan.keep_out_m), shapely.points(ring_m), CLEARANCE_M + plan.aircraft.bulk_m
    )
    if plan.drawn_fence_m is not None:
        barred |= ~shapely.contains_xy(plan.drawn_fence_m, *ring_m.T)
    if not barred.any():
        return
    walls = np.abs(skin.normals[:, 2]) < _WALL_COSINE
    facing = barred[KDTree(ring_m).query((skin.points_m + plan.standoff_m * skin.normals)[:, :2])[1]]

    def held_pct(chosen: Mask) -> int:
        return round(100 * np.average(coverage.grades[chosen] != Grade.UNSEEN, weights=skin.areas_m2[chosen]))

    line = describe_cut(plan, outline_m, ring_m[barred], float(barred.mean()))
    if (walls & facing).any():
        others = f", and {held_pct(walls & ~facing)} % of the others" if (walls & ~facing).any() else ""
        line += f" The model holds {held_pct(walls & facing)} % of the walls that face that way{others}."
    yield line
