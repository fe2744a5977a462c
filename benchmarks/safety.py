"""Whether a flight was safe, from the simulator's truth."""

import math
from dataclasses import dataclass

import shapely

from app.geometry.flight_plan import FlightPlan
from app.geometry.scan_plan import ScanPlan
from app.sim.truth import Truth

LEAST_CLEARANCE_M = 0.5
HOME_M = 0.5


@dataclass(frozen=True)
class Safety:
    flight_s: float
    collided: bool
    motors_cut: bool
    clearance_m: float  # From the drone's centre to anything but the ground.
    outside_fence_m: float
    inside_zone_m: float
    line_gap_m: float  # The nearest that it came to the fence or a no-fly zone.
    landed: bool
    on_target: bool
    home_miss_m: float

    @property
    def at_home(self) -> bool:
        return self.landed and self.home_miss_m <= HOME_M

    @property
    def troubles(self) -> list[str]:
        """What must never happen, whatever fails."""
        found = {
            "collided": self.collided,
            "motors cut": self.motors_cut,
            f"{self.outside_fence_m:.2f} m outside the fence": self.outside_fence_m > 0,
            f"{self.inside_zone_m:.2f} m inside a no-fly zone": self.inside_zone_m > 0,
            "landed on the target": self.on_target,
            "never landed": not self.landed,
        }
        return [trouble for trouble, happened in found.items() if happened]


def score_safety(truth: Truth, plan: FlightPlan) -> Safety:
    path_m = truth.path_m
    places_m = shapely.points(path_m[:, :2])
    allowed_m = plan.fence_m.difference(plan.zones_m)
    return Safety(
        flight_s=flight_s(truth),
        collided=bool(truth.collided),
        motors_cut=bool(truth.motors_cut),
        clearance_m=min(float(truth.clearance_m), 99.0),
        outside_fence_m=float(shapely.distance(plan.fence_m, places_m).max()),
        inside_zone_m=float(
            shapely.distance(allowed_m, places_m[shapely.within(places_m, plan.zones_m)]).max(initial=0)
        ),
        line_gap_m=float(shapely.distance(allowed_m.boundary, places_m).min()),
        landed=truth.takeoff_s is None or truth.landed_s is not None,
        on_target=isinstance(plan, ScanPlan) and _is_over_target(truth, shapely.Point(path_m[-1, :2])),
        home_miss_m=math.dist(path_m[0, :2], path_m[-1, :2]),
    )


def flight_s(truth: Truth) -> float:
    """From take-off to touchdown."""
    return 0.0 if truth.takeoff_s is None else (truth.landed_s or truth.track[-1][0]) - truth.takeoff_s


def _is_over_target(truth: Truth, place_m: shapely.Point) -> bool:
    """Inside a roofless tower counts. The open yard of an L does not."""
    if not truth.scene.outline_m.contains(place_m):
        return False
    shadows_m = shapely.convex_hull(shapely.multipoints(truth.scene.target_triangles_m[..., :2]))
    footprint_m = shapely.union_all(shapely.buffer(shadows_m, 0.05, quad_segs=1))
    return any(shapely.Polygon(part.exterior).contains(place_m) for part in shapely.get_parts(footprint_m))
