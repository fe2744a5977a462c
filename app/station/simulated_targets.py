"""Where the simulator's built-in targets stand, as an operator would see it. The station may not import it to ask."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import shapely
from shapely.geometry import mapping

from app.errors import BadInput
from app.geometry.geodesy import NOWHERE


@dataclass(frozen=True)
class SimulatedTarget:
    name: str
    ahead_m: float  # Of its middle, from take-off.
    region_radius_m: float  # It fits inside, as the station's seed 0 turns it.

    def default_region(self) -> dict[str, Any]:
        circle_m = shapely.Point(self.ahead_m, 0).buffer(self.region_radius_m)
        region = shapely.transform(circle_m, NOWHERE.to_earth)
        takeoff = {"type": "Point", "coordinates": [0, 0]}
        features = [
            {"type": "Feature", "properties": {"role": "target"}, "geometry": mapping(region)},
            {"type": "Feature", "properties": {"role": "takeoff", "heading": 0}, "geometry": takeoff},
        ]
        return {"type": "FeatureCollection", "features": features}


SCENES = {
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
    )
}


def check_scene(scene: str) -> None:
    # Unlike pathlib, os.path answers for a name that is too long or that it may not look at.
    if scene not in SCENES and not (Path(scene).is_absolute() and os.path.isfile(scene)):  # noqa: PTH113
        raise BadInput(f"There is no scene called {scene!r}. Use {', '.join(SCENES)} or a GLB file's absolute path.")
