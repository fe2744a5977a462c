"""A flight's plan as a map shows it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, Protocol, TypeVar

import numpy as np
import shapely
from numpy.typing import ArrayLike

from app.errors import BadInput
from app.formats.routes import RouteFormat
from app.formats.sites.bounds import Bounds
from app.geometry.flight_plan import FlightPlan, polygons_of
from app.geometry.geodesy import Takeoff
from app.missions.export.routes import RouteFile, scan_route_file
from app.missions.goto.check import GotoEstimate
from app.missions.scan.estimate import Estimate

Line = list[list[float]]


class _AnyEstimate(Protocol):
    @property
    def plan(self) -> FlightPlan: ...

    @property
    def notes(self) -> Sequence[str]: ...

    @property
    def warnings(self) -> Sequence[str]: ...


_E = TypeVar("_E", bound=_AnyEstimate)


@dataclass(frozen=True)
class Layout(Generic[_E]):
    site: Bounds
    estimate: _E

    @property
    def takeoff(self) -> Takeoff:
        return self.site.takeoff

    @property
    def fence_m(self) -> Line:
        return as_line(self.estimate.plan.fence_m.exterior.coords)

    @property
    def fence_drawn(self) -> bool:
        return self.estimate.plan.drawn_fence_m is not None

    @property
    def no_fly_m(self) -> list[Line]:
        return zone_outlines(self.estimate.plan.no_fly_m)

    @property
    def notes(self) -> list[str]:
        return [*self.estimate.notes, *self.site.notes]

    @property
    def warnings(self) -> list[str]:
        return [*self.site.warnings, *self.estimate.warnings]

    def route_file(self, route_format: RouteFormat, drone: int) -> RouteFile:
        raise BadInput("A Go to finds its way in flight, so it has no route for another app.")


@dataclass(frozen=True)
class ScanLayout(Layout[Estimate]):
    kind = "scan"

    @property
    def region_m(self) -> Line:
        return as_line(self.estimate.plan.region_m.exterior.coords)

    @property
    def ring_m(self) -> Line:
        return as_line(self.estimate.plan.ring_m().exterior.coords)

    @property
    def cut_m(self) -> list[Line]:
        return [as_line(cut_m) for cut_m in self.estimate.preview.cuts_m]

    @property
    def route_m(self) -> Line:
        return as_line(self.estimate.preview.route_m)

    @property
    def route_length_m(self) -> float:
        return self.estimate.route_length_m

    @property
    def lap_m(self) -> float:
        return self.estimate.plan.ring_m().length

    @property
    def size_m(self) -> list[float]:
        first, second, third = self.estimate.plan.region_m.oriented_envelope.exterior.coords[:3]
        return sorted([math.dist(first, second), math.dist(second, third)], reverse=True)

    def route_file(self, route_format: RouteFormat, drone: int) -> RouteFile:
        return scan_route_file(self.estimate.plan, self.takeoff, route_format)


@dataclass(frozen=True)
class GotoLayout(Layout[GotoEstimate]):
    kind = "goto"

    @property
    def route_m(self) -> Line:
        return as_line([(x_m, y_m, self.estimate.plan.goal_m[2]) for x_m, y_m in self.estimate.way_m])

    @property
    def route_length_m(self) -> float:
        return self.estimate.length_m

    @property
    def distance_m(self) -> float:
        return math.hypot(*self.estimate.plan.goal_m[:2])


def zone_outlines(zones_m: Sequence[shapely.Polygon]) -> list[Line]:
    return [as_line(piece_m.exterior.coords) for zone_m in zones_m for piece_m in _without_holes(zone_m)]


def _without_holes(area_m: shapely.Polygon) -> list[shapely.Polygon]:
    """Cut through each hole, so that outlines alone draw it truly."""
    if not area_m.interiors:
        return [area_m]
    west_m, south_m, east_m, north_m = area_m.bounds
    cuts_m = sorted({west_m, east_m, *(hole.centroid.x for hole in area_m.interiors)})
    strips_m = [shapely.box(left_m, south_m, right_m, north_m) for left_m, right_m in pairwise(cuts_m)]
    return [piece_m for strip_m in strips_m for piece_m in polygons_of(area_m.intersection(strip_m))]


def as_line(points_m: ArrayLike) -> Line:
    return np.round(np.asarray(points_m), 3).tolist()
