"""What the operator asks of a scan, and the flight's command-line options that say the same."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.drones.urls import SimulatedDrone, parse_drone_url
from app.missions.scan_job import check_plan
from app.settings import Settings
from app.station.layout import lay_out
from app.station.simulator import check_scene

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
