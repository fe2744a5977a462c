"""An area cut into cells, each small enough for one pass of a camera that looks down."""

import math

import numpy as np
import shapely

from app.errors import BadInput
from app.geometry.arrays import Floats, Ints

MAX_CELLS = 12_000
SUB_AREA_CELLS = 3  # Along each side of a sub-area.

_MOST_IN_BOX = 10 * MAX_CELLS  # A thin bent area fills little of the box round it.
_SLIVER = 0.02  # Of a cell. The pictures of its neighbours overlap by more.


class CellGrid:
    """A cell is known by its index. They lie in lanes along the area's longer side, and are numbered lane by lane."""

    def __init__(self, area_m: shapely.Geometry, side_m: float) -> None:
        origin_m, first_m, _, last_m = shapely.get_coordinates(shapely.oriented_envelope(area_m))[:4]
        across_m, along_m = sorted([first_m - origin_m, last_m - origin_m], key=lambda side: math.hypot(*side))
        lanes, steps = (max(math.ceil(math.hypot(*edge_m) / side_m - 1e-3), 1) for edge_m in (across_m, along_m))
        _check_count(max(area_m.area / side_m**2, lanes * steps * MAX_CELLS / _MOST_IN_BOX), side_m)

        places = np.indices((lanes, steps)).reshape(2, -1).T
        axes_m = np.array([across_m / lanes, along_m / steps])
        squares_m = shapely.polygons(origin_m + (places[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1)]) @ axes_m)
        shapely.prepare(area_m)
        parts_m = squares_m.copy()
        on_edge = shapely.intersects(area_m, squares_m) & ~shapely.covers(area_m, squares_m)
        parts_m[on_edge] = shapely.intersection(area_m, squares_m[on_edge])
        areas_m2 = shapely.area(parts_m) * shapely.intersects(area_m, squares_m)
        kept = areas_m2 > _SLIVER * areas_m2.max()
        _check_count(int(kept.sum()), side_m)

        self.side_m = side_m
        self.outlines_m: list[shapely.Polygon] = squares_m[kept].tolist()
        self.areas_m2: Floats = areas_m2[kept]  # Of what lies inside the area.
        self.places: Ints = places[kept]  # N x 2: the lane, and the step along it.
        self.sub_areas: Ints = np.unique(self.places // SUB_AREA_CELLS, axis=0, return_inverse=True)[1].ravel()
        self.centres_m: Floats = origin_m + (self.places + 0.5) @ axes_m  # Moved into the area where they lay outside.
        outside = ~shapely.contains_xy(area_m, *self.centres_m.T)
        self.centres_m[outside] = shapely.get_coordinates(shapely.point_on_surface(parts_m[kept][outside]))

    def __len__(self) -> int:
        return len(self.places)


def _check_count(cells: float, side_m: float) -> None:
    if cells > MAX_CELLS:
        raise BadInput(
            f"The area needs {cells:,.0f} cells of {side_m:.1f} m, and the limit is {MAX_CELLS:,}. "
            "Survey a part of it, or fly higher."
        )
