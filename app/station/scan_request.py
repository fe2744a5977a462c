"""What the operator asks of a scan, and the flight's command-line options that say the same."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.drones.urls import SimulatedDrone, parse_drone_url
from app.errors import BadInput
from app.geometry.scan_plan import DEFAULT_STANDOFF_M
from app.missions.scan_job import FURTHEST_STANDOFF_M, NEAREST_STANDOFF_M, check_plan
from app.planning.rings import detail_at_mm, standoff_for_m
from app.settings import Settings
from app.station.layout import lay_out
from app.station.simulated_targets import SCENES, check_scene

REGION_FILE = "region.geojson"


@dataclass(frozen=True)
class ScanRequest:
    drone: str
    region: dict[str, Any]  # GeoJSON: a polygon, and a take-off point with a `heading`.
    standoff_m: float
    height_m: float | None

    def check(self, settings: Settings) -> None:
        """Refuses now what the flight would refuse later."""
        if isinstance(drone := parse_drone_url(self.drone), SimulatedDrone):
            check_scene(drone.scene)
        check_plan(lay_out(self.region, self.standoff_m, self.height_m, settings).plan)

    def write_options(self, folder: Path) -> list[str]:
        """Puts the region in the mission's folder, where the options point."""
        (folder / REGION_FILE).write_text(json.dumps(self.region), encoding="utf-8")
        height = [] if self.height_m is None else [f"--height={self.height_m}"]
        return [f"--drone={self.drone}", f"--region={folder / REGION_FILE}", f"--standoff={self.standoff_m}", *height]


def chosen_standoff_m(standoff_m: float | None, detail_mm: float | None) -> float:
    if detail_mm is None:
        return DEFAULT_STANDOFF_M if standoff_m is None else standoff_m
    if standoff_m is not None:
        raise BadInput("The detail sets the stand-off. Give only one of the two.")
    finest_mm, coarsest_mm = (round(detail_at_mm(each_m), 1) for each_m in (NEAREST_STANDOFF_M, FURTHEST_STANDOFF_M))
    if not finest_mm <= detail_mm <= coarsest_mm:
        raise BadInput(f"A detail of {detail_mm:g} mm a pixel cannot be flown. Give {finest_mm} to {coarsest_mm} mm.")
    return max(round(standoff_for_m(detail_mm), 3), NEAREST_STANDOFF_M)


def default_region(drone_url: str) -> dict[str, Any]:
    drone = parse_drone_url(drone_url)
    if not (isinstance(drone, SimulatedDrone) and drone.scene in SCENES):
        raise BadInput(f"Give a `region`. Only the simulated {', '.join(SCENES)} have one of their own.")
    return SCENES[drone.scene].default_region()
