"""A scan as the user asked for it, checked before anything starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from app.drones.kinds import TELLO_KIND, DroneKind
from app.drones.urls import without_login
from app.errors import BadInput
from app.flight.steering.event_handler import StepMode
from app.geometry.geodesy import Takeoff
from app.geometry.scan_plan import ScanPlan
from app.missions.back_ends.choice import DEFAULTS, BackEnds, Choice
from app.missions.flying.identity import bounds_identity, corners_m
from app.missions.scan.check import check_plan
from app.planning.orbit.policy import GEOMETRIC, policy_weights
from app.planning.scan.patterns import Pattern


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
    manual: bool = False  # The operator has the sticks. It is no part of the identity: a scan may go on either way.
    back_ends: BackEnds = DEFAULTS
    detector_weights: Path | None = None
    region_digest: str | None = None  # Of a region that GPS placed.
    kind: DroneKind = TELLO_KIND

    def __post_init__(self) -> None:
        check_plan(self.plan)
        check_quality(self.quality, self.closed)

    @property
    def chosen_planner(self) -> Choice:
        return Choice(self.planner, policy_weights(self.planner, self.planner_weights))

    @property
    def steering_planner(self) -> Choice | None:
        """The one that the pattern flies by, as in `tour_for`."""
        fixed = {Pattern.STACKED: Choice(GEOMETRIC), Pattern.BOUSTROPHEDON: None}
        return None if self.manual else fixed.get(self.pattern, self.chosen_planner)

    @property
    def identity(self) -> dict[str, Any]:
        """What decides the flights. Results of any quality and depth method, open or closed, can be made from them."""
        return {
            "kind": "scan",
            "drone": without_login(self.drone),
            "region_m": corners_m(self.plan.region_m.exterior),
            **bounds_identity(self.plan, self.region_digest),
            "standoff_m": self.plan.standoff_m,
            "height_m": self.plan.height_m,
            "pattern": self.pattern,
            "steps": self.steps,
            "planner": self.chosen_planner.identity,
            "tracker": self.back_ends.tracker.identity,
            "seed": self.seed,
            "stepped": self.stepped,
        }


def check_quality(quality: Literal["live", "final"], closed: bool) -> None:
    if closed and quality == "live":
        raise BadInput("Only a final mesh can be closed. Leave out --closed or --quality live.")
