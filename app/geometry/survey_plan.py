"""What the user asks of a survey, and the routes that answer it, in metres in the frame of a `Takeoff`."""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import shapely
from shapely import Point, Polygon

from app.geometry.arrays import Floats
from app.geometry.flight_plan import FlightPlan, nearest_part
from app.geometry.paths import lengths_along_m
from app.geometry.survey_grid import CellGrid
from app.geometry.ways import shrunk_m

MAX_DRONES = 10
MAX_BUDGET_S = 3600.0
HIGHEST_SURVEY_M = 120.0  # Above take-off. Most countries allow no more.
GPS_MARGIN_M = 5.0
SIDE_OVERLAP = 0.3  # Of a picture's width. With this much, a pass through a cell's centre shows all of it.

_FENCE_ROOM_M = 5.0  # Between the area and a derived fence, beyond the margin.
_DETOUR_ROOM_M = 200.0  # A drawn fence counts this far beyond the derived one.


class Gain(StrEnum):
    """What a building is worth a look."""

    CONFIDENCE = "confidence"
    UNCERTAINTY = "uncertainty"  # 4c(1 - c): most where the detector was least sure.


@dataclass(frozen=True)
class Agility:
    """What a route's time presumes. They are modest, so that a real drone is early."""

    acceleration_mps2: float = 1.5
    climb_mps: float = 2.0
    descent_mps: float = 1.0
    ground_s: float = 5.0  # For each of lifting off and touching down.


@dataclass(frozen=True)
class SurveyPlan(FlightPlan):
    area_m: Polygon
    budget_s: float  # For each drone, from take-off to touchdown.
    height_m: float = 30.0  # Of the lowest drone, above take-off.
    speed_mps: float = 5.0
    swath_m: float = 25.0  # Between neighbouring passes, and so the side of a cell. See `swath_for_m`.
    gain: Gain = Gain.CONFIDENCE
    ceiling_m: float = HIGHEST_SURVEY_M
    reserve_pct: float = 25.0
    drawn_fence_m: Polygon | None = None
    no_fly_m: tuple[Polygon, ...] = ()
    margin_m: float = GPS_MARGIN_M  # Routes keep this far from the fence and the zones.
    pads_m: tuple[tuple[float, float], ...] = ((0.0, 0.0),)  # Where the drones take off. A derived fence holds them.
    agility: Agility = Agility()

    def _fence_m(self) -> Polygon:
        hull_m = shapely.GeometryCollection([self.area_m, shapely.MultiPoint(self.pads_m)]).convex_hull
        derived_m = hull_m.buffer(self.margin_m + min(_FENCE_ROOM_M, 2 * self.margin_m), join_style="mitre")
        if self.drawn_fence_m is None:
            return derived_m
        return nearest_part(self.drawn_fence_m.intersection(derived_m.buffer(_DETOUR_ROOM_M, join_style="mitre")))

    @property
    def aim_m(self) -> Point:
        return self.area_m.centroid

    @cached_property
    def allowed_m(self) -> shapely.Geometry:
        """Inside the fence and outside the zones."""
        return self.fence_m.difference(self.zones_m)

    @cached_property
    def flyable_m(self) -> shapely.Geometry:
        """Where routes run. It may be in several pieces."""
        return shrunk_m(self.allowed_m, self.margin_m)

    @cached_property
    def keep_out_m(self) -> tuple[shapely.Geometry, ...]:
        """Widened by half the margin: the other half is for a drone that strays from its route."""
        return (self.fence_m.buffer(self.margin_m).difference(self.allowed_m.buffer(-self.margin_m / 2)),)

    @cached_property
    def grid(self) -> CellGrid:
        """Raises BadInput if the area is too large for the swath."""
        return CellGrid(self.area_m, self.swath_m)


@dataclass(frozen=True, eq=False)
class Route:
    drone: int
    points_m: Floats  # N x 3: where the drone is, each corner, above home, and home on the ground. Heights are up.
    seconds: float
    cells: tuple[int, ...] = ()  # Of the plan's grid, in the order in which they are seen.
    cells_at_m: tuple[float, ...] = ()  # How far along the route each is seen.

    def cells_seen(self, points_reached: int, at_m: Floats | None = None) -> tuple[int, ...]:
        """By a drone that has reached so many of the points, the first included, and is now at x, y, z."""
        if points_reached < 1:
            return ()
        reached_m = self.points_m[:points_reached]
        flown_m = lengths_along_m(reached_m)[-1]
        if at_m is not None and points_reached < len(self.points_m):
            next_m = self.points_m[points_reached]
            flown_m += max(math.dist(reached_m[-1], next_m) - math.dist(at_m, next_m), 0.0)
        return self.cells[: np.searchsorted(self.cells_at_m, flown_m + 1e-6, side="right")]


def swath_for_m(height_m: float, width_px: int, focal_px: float) -> float:
    """For a camera that looks straight down, with the picture's width across the track."""
    return (1 - SIDE_OVERLAP) * height_m * width_px / focal_px
