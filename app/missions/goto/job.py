"""A Go to as the user asked for it, checked before anything starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.drones.kinds import TELLO_KIND, DroneKind
from app.drones.urls import without_login
from app.errors import BadInput
from app.formats.mission.journey import Journey
from app.geometry.geodesy import Takeoff
from app.geometry.goto_plan import GotoPlan, Sensing
from app.missions.flying.identity import bounds_identity
from app.missions.goto.check import check_goto, check_sensing
from app.planning.grid import Search
from app.plug_ins import weights_digest


@dataclass(frozen=True)
class GotoJob:
    drone: str  # Its URL.
    plan: GotoPlan
    sensing: Sensing = Sensing.CAMERA
    search: Search = Search.ASTAR
    seed: int = 0
    stepped: bool = False
    takeoff: Takeoff | None = None  # As the user placed it on the map.
    depth_weights: Path | None = None
    detector_weights: Path | None = None
    obstacle_weights: Path | None = None
    region_digest: str | None = None  # Of a region that GPS placed, and of the goal in it.
    kind: DroneKind = TELLO_KIND  # Unless it is a rig.

    def __post_init__(self) -> None:
        check_sensing(self.drone, self.sensing)
        check_goto(self.plan, self.sensing)
        if self.sensing is Sensing.RIG and (self.depth_weights or self.search is not Search.ASTAR):
            raise BadInput("A rig measures no depth and searches no path. Leave out --depth-weights and --search.")
        if self.sensing is Sensing.CAMERA and self.obstacle_weights:
            raise BadInput("Only a rig has the obstacle network. Leave out --obstacle-weights, or add --sensing rig.")

    @property
    def journey(self) -> Journey:
        """Before any of it is flown."""
        search = self.search.value if self.sensing is Sensing.CAMERA else None
        return Journey.planned(self.plan, self.sensing, search, self.takeoff)

    @property
    def identity(self) -> dict[str, Any]:
        """What decides the flight."""
        return {
            "kind": "goto",
            "drone": without_login(self.drone),
            "goal_m": None if self.region_digest else self.plan.goal_m,
            **bounds_identity(self.plan, self.region_digest),
            "detour_m": self.plan.detour_m,
            "sensing": self.sensing,
            "search": self.search,
            "depth_weights": weights_digest(self.depth_weights),
            "obstacle_weights": weights_digest(self.obstacle_weights),
            "seed": self.seed,
            "stepped": self.stepped,
        }
