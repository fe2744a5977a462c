"""What the operator asks of a scan, and the flight's command-line options that say the same."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.drones.urls import SimulatedDrone, parse_drone_url
from app.errors import BadInput
from app.formats.geojson_drawing import from_geojson
from app.formats.plan_file import Circle, PlanSettings, plan_file
from app.formats.regions import Site, circle_site, faults_on_map, site_from
from app.missions.estimate import Estimate
from app.missions.plan_check import check_plan, chosen_standoff_m
from app.settings import Settings
from app.station.offered_back_ends import back_end_options, check_offered
from app.station.simulated_targets import SCENES, check_scene

REGION_FILE = "region.geojson"


@dataclass(frozen=True)
class ScanRequest:
    drone: str
    region: dict[str, Any] | None  # GeoJSON: polygons with a `role`, and a take-off point with a `heading`.
    standoff_m: float
    height_m: float | None
    ceiling_m: float | None = None  # Left out, the station's.
    target: dict[str, float] | None = None  # A `Circle`, in place of the region.
    manual: bool = False
    tracker: str | None = None  # Each a built-in name. Left out, the default.
    depth: str | None = None

    @classmethod
    def from_body(cls, body: Mapping[str, Any], settings: Settings) -> ScanRequest:
        """From a body that has passed `PlanIn`. Defaults are filled in, so that a resumed flight gets the same."""
        drone, region, target = body.get("drone") or "", body.get("region"), body.get("target")
        if region is not None and target is not None:
            raise BadInput("A plan has one target. Give either a `region` on the map or a `target` circle.")
        return cls(
            drone,
            default_region(drone) if region is None and target is None else region,
            chosen_standoff_m(body.get("standoff_m"), body.get("detail_mm")),
            body.get("height_m"),
            settings.ceiling_m if body.get("ceiling_m") is None else body["ceiling_m"],
            target,
            bool(body.get("manual")),
            body.get("tracker"),
            body.get("depth"),
        )

    def check(self, settings: Settings) -> None:
        """Refuses now what the flight would refuse later."""
        if isinstance(drone := parse_drone_url(self.drone), SimulatedDrone):
            check_scene(drone.scene)
        check_offered(self.tracker, self.depth, settings)
        self.survey(settings)

    def survey(self, settings: Settings) -> tuple[Site, Estimate]:
        """Raises BadInput, with the `place` if the fault has one."""
        site = circle_site(Circle(**self.target)) if self.target else site_from(from_geojson(self.region))
        ceiling_m = settings.ceiling_m if self.ceiling_m is None else self.ceiling_m
        with faults_on_map(site.takeoff):
            return site, check_plan(site.plan(self.standoff_m, self.height_m, ceiling_m, settings.reserve_pct))

    def write_options(self, folder: Path) -> list[str]:
        """Puts the plan in the mission's folder, where the options point."""
        settings = PlanSettings(
            target=Circle(**self.target) if self.target else None,
            standoff_m=self.standoff_m,
            height_m=self.height_m,
            ceiling_m=self.ceiling_m,
        )
        (folder / REGION_FILE).write_bytes(plan_file(self.region, settings))
        where = f"--drone={self.drone}", f"--region={folder / REGION_FILE}"
        return [*where, *["--manual"] * self.manual, *back_end_options(self.tracker, self.depth)]


def default_region(drone_url: str) -> dict[str, Any]:
    drone = parse_drone_url(drone_url) if drone_url else None
    if not (isinstance(drone, SimulatedDrone) and drone.scene in SCENES):
        raise BadInput("There is no target. Give a `region` or a `target`: only a built-in scene has one of its own.")
    return SCENES[drone.scene].default_region()
