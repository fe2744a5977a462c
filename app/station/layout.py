"""A scan's plan as a map shows it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from shapely import Polygon

from app.formats.drawings import from_geojson
from app.formats.regions import site_from
from app.geometry.geodesy import Takeoff
from app.geometry.scan_plan import ScanPlan
from app.missions.estimate import Estimate, estimate
from app.settings import Settings


@dataclass(frozen=True)
class Layout:
    takeoff: Takeoff
    plan: ScanPlan

    @property
    def estimate(self) -> Estimate:
        return estimate(self.plan)

    @property
    def region_m(self) -> list[list[float]]:
        return _outline(self.plan.region_m)

    @property
    def fence_m(self) -> list[list[float]]:
        return _outline(self.plan.fence_m)

    @property
    def ring_m(self) -> list[list[float]]:
        return _outline(self._ring)

    @property
    def lap_m(self) -> float:
        return self._ring.length

    @property
    def size_m(self) -> list[float]:
        first, second, third = self.plan.region_m.oriented_envelope.exterior.coords[:3]
        return sorted([math.dist(first, second), math.dist(second, third)], reverse=True)

    @property
    def _ring(self) -> Polygon:
        return self.plan.region_m.convex_hull.buffer(self.plan.standoff_m)


def lay_out(region: dict[str, Any], standoff_m: float, height_m: float | None, settings: Settings) -> Layout:
    site = site_from(from_geojson(region))
    return Layout(site.takeoff, ScanPlan(site.region_m, standoff_m, height_m, settings.ceiling_m, settings.reserve_pct))


def _outline(polygon: Polygon) -> list[list[float]]:
    return np.round(polygon.exterior.coords, 3).tolist()
