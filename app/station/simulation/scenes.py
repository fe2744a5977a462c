"""The simulator's built-in scenes, as an operator would see them. The station may not import it to ask."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import shapely
from shapely.geometry import mapping

from app.drones.simulated import RIG_SCENES, SIMULATED_ORIGIN, SUGGESTED_GOALS_M
from app.errors import BadInput
from app.geometry.geodesy import NOWHERE, Takeoff
from app.geometry.goto_plan import Sensing
from app.messages import Vector3


def _top_view_reach_m(aim_m: float) -> int:
    """From take-off to each edge, with room beyond what is flown to."""
    return max(24, math.ceil(aim_m + 12))


def _region(target_m: shapely.Polygon, takeoff: Takeoff) -> dict[str, Any]:
    target = mapping(shapely.transform(target_m, takeoff.to_earth))
    point = {"type": "Point", "coordinates": [takeoff.longitude_deg, takeoff.latitude_deg]}
    features = [
        {"type": "Feature", "properties": {"role": "target"}, "geometry": target},
        {"type": "Feature", "properties": {"role": "takeoff", "heading": takeoff.heading_deg}, "geometry": point},
    ]
    return {"type": "FeatureCollection", "features": features}


@dataclass(frozen=True)
class SimulatedTarget:
    kind: ClassVar[str] = "scan"

    name: str
    ahead_m: float  # Of its middle, from take-off.
    region_radius_m: float  # It fits inside, as the station's seed 0 turns it.

    @property
    def top_view_reach_m(self) -> int:
        return _top_view_reach_m(self.ahead_m)

    def default_region(self) -> dict[str, Any]:
        return _region(shapely.Point(self.ahead_m, 0).buffer(self.region_radius_m), NOWHERE)


@dataclass(frozen=True)
class SimulatedArea:
    kind: ClassVar[str] = "survey"
    origin: ClassVar[Takeoff] = SIMULATED_ORIGIN

    name: str
    area_m: tuple[tuple[float, float], ...]

    @property
    def top_view_reach_m(self) -> int:
        return _top_view_reach_m(max(abs(at_m) for corner_m in self.area_m for at_m in corner_m))

    def default_region(self) -> dict[str, Any]:
        return _region(shapely.Polygon(self.area_m), self.origin)


@dataclass(frozen=True)
class SimulatedPlace:
    kind: ClassVar[str] = "goto"

    name: str
    sensing: Sensing
    goals_m: tuple[Vector3, ...]

    @property
    def top_view_reach_m(self) -> int:
        return _top_view_reach_m(max(math.hypot(*goal_m[:2]) for goal_m in self.goals_m))


TARGETS = {
    target.name: target
    for target in (
        SimulatedTarget("shed", 6.0, 2.5),
        SimulatedTarget("trailer", 6.0, 2.5),
        SimulatedTarget("dovecote", 6.0, 2.0),
        SimulatedTarget("plain-shed", 6.0, 2.5),
        SimulatedTarget("l-house", 7.3, 3.7),
        SimulatedTarget("u-house", 7.8, 4.1),
        SimulatedTarget("tower", 5.5, 2.0),
        SimulatedTarget("orchard", 5.8, 2.2),
        SimulatedTarget("lean-to", 5.3, 2.3),
        SimulatedTarget("far-shed", 22.0, 2.5),
    )
}
PLACES = {
    name: SimulatedPlace(name, Sensing.RIG if name in RIG_SCENES else Sensing.CAMERA, goals_m)
    for name, goals_m in SUGGESTED_GOALS_M.items()
}
AREAS = {"village": SimulatedArea("village", ((-10.0, -100.0), (140.0, -100.0), (140.0, 100.0), (-10.0, 100.0)))}
SCENES: dict[str, SimulatedTarget | SimulatedPlace | SimulatedArea] = {**TARGETS, **PLACES, **AREAS}


def check_scene(scene: str) -> None:
    # Unlike pathlib, os.path answers for a name that is too long or that it may not look at.
    if scene not in SCENES and not (Path(scene).is_absolute() and os.path.isfile(scene)):  # noqa: PTH113
        raise BadInput(f"There is no scene called {scene!r}. Use {', '.join(SCENES)} or a GLB file's absolute path.")
