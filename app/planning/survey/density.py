"""What a look at each cell is worth."""

from collections.abc import Collection, Sequence

import numpy as np
import shapely
from scipy.ndimage import uniform_filter

from app.geometry.arrays import Floats
from app.geometry.buildings import Building
from app.geometry.survey_plan import SIDE_OVERLAP, Gain, SurveyPlan

_LEAST_GAIN = 0.02  # A building that is beyond doubt is still worth more than an empty field.
_MISSED = 0.2  # What a first look misses, for each building that it finds.


def cell_gains(plan: SurveyPlan, buildings: Sequence[Building]) -> Floats:
    """The information density of each cell: the sum over its buildings, whose outlines are in metres.

    A building counts for the cell that holds most of it. One that a pass through that cell does not show whole is
    shared among its cells by area.
    """
    grid = plan.grid
    outlines_m = np.array([building.outline for building in buildings], dtype=object)
    confidences = np.array([building.confidence for building in buildings])
    gains = (
        confidences if plan.gain is Gain.CONFIDENCE else np.maximum(4 * confidences * (1 - confidences), _LEAST_GAIN)
    )

    tree = shapely.STRtree(grid.outlines_m)
    outlines_m = shapely.convex_hull(outlines_m)  # Valid, however it was drawn.
    owners, cells = tree.query(outlines_m, predicate="intersects")
    shares_m2 = shapely.area(shapely.intersection(outlines_m[owners], tree.geometries[cells])) + 1e-9
    order = np.lexsort((-shares_m2, owners))
    main = order[np.unique(owners[order], return_index=True)[1]]
    spare_m = plan.swath_m * SIDE_OVERLAP / (1 - SIDE_OVERLAP) / 2
    shown_m = shapely.buffer(tree.geometries[cells[main]], spare_m, join_style="mitre")
    whole = main[shapely.covers(shown_m, outlines_m[owners[main]])]
    shares_m2[np.isin(owners, owners[whole])] = 0
    shares_m2[whole] = 1
    shares = shares_m2 / np.bincount(owners, shares_m2)[owners]
    return np.bincount(cells, shares * gains[owners], len(grid)).astype(float)


def with_unseen(gains: Floats, unseen: Collection[int]) -> Floats:
    """A cell that no first look has covered is presumed to be like the average of the others."""
    unknown = np.isin(np.arange(len(gains)), list(unseen))
    return np.where(unknown, np.maximum(gains, gains.sum() / max((~unknown | (gains > 0)).sum(), 1)), gains)


def with_neighbours(plan: SurveyPlan, gains: Floats) -> Floats:
    """A first look misses some buildings, and they mostly stand beside those that it found."""
    lanes, steps = plan.grid.places.T
    laid_out = np.zeros((lanes.max() + 1, steps.max() + 1))
    laid_out[lanes, steps] = gains
    return gains + _MISSED * uniform_filter(laid_out, 3, mode="constant")[lanes, steps].round(9)
