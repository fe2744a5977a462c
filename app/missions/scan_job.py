"""A scan as the user asked for it, checked before anything starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from shapely import Point

from app.errors import BadInput
from app.flight.event_handler import StepMode
from app.geometry.geodesy import Takeoff
from app.geometry.scan_plan import ScanPlan
from app.missions.estimate import estimate
from app.planning.patterns import Pattern

NEAREST_STANDOFF_M, FURTHEST_STANDOFF_M = (
    1.5,
    6.0,
)  # Nearer leaves no room beyond the clearance; further, stereo is poor.
_TAKEOFF_CLEARANCE_M = 1.5
_TALLEST_M = 30.0  # A Tello flies no higher.


@dataclass(frozen=True)
class ScanJob:
    drone: str  # Its URL.
    plan: ScanPlan
    steps: StepMode = StepMode.SMOOTH
    planner: str = "ddqn"
    planner_weights: Path | None = None
    seed: int = 0
    stepped: bool = False
    quality: Literal["live", "final"] = "final"
    closed: bool = False
    takeoff: Takeoff | None = None  # As the user placed it on the map.
    pattern: Pattern = Pattern.ADAPTIVE

    def __post_init__(self) -> None:
        check_plan(self.plan)
        check_quality(self.quality, self.closed)

    @property
    def identity(self) -> dict[str, Any]:
        """What decides the flights. Results of any quality, open or closed, can be made from them."""
        return {
            "kind": "scan",
            "drone": self.drone,
            "region_m": [[round(x, 3), round(y, 3)] for x, y in self.plan.region_m.exterior.coords],
            "standoff_m": self.plan.standoff_m,
            "height_m": self.plan.height_m,
            "pattern": self.pattern,
            "steps": self.steps,
            "planner": self.planner,
            "planner_weights": self.planner_weights and self.planner_weights.resolve(),
            "seed": self.seed,
            "stepped": self.stepped,
        }


def check_quality(quality: Literal["live", "final"], closed: bool) -> None:
    if closed and quality == "live":
        raise BadInput("Only a final mesh can be closed. Leave out --closed or --quality live.")


def check_plan(plan: ScanPlan) -> None:
    if not NEAREST_STANDOFF_M <= plan.standoff_m <= FURTHEST_STANDOFF_M:
        raise BadInput(
            f"A stand-off of {plan.standoff_m:g} m cannot be flown. "
            f"Give {NEAREST_STANDOFF_M:g} to {FURTHEST_STANDOFF_M:g} m."
        )
    if plan.height_m is not None and not 0 < plan.height_m <= _TALLEST_M:
        raise BadInput(
            f"A height of {plan.height_m:g} m cannot be scanned. Give more than 0 and at most {_TALLEST_M:g} m, "
            "or leave it out."
        )
    if (gap_m := plan.region_m.convex_hull.distance(Point(0, 0))) < _TAKEOFF_CLEARANCE_M:
        raise BadInput(
            f"The take-off point is {gap_m:.1f} m from the region. "
            f"Take off at least {_TAKEOFF_CLEARANCE_M:g} m outside it, facing the target."
        )
    estimate(plan)  # Refuses a target that a battery cannot reach and return from.
