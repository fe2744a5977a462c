"""What the operator asks of a scan, and the flight's command-line options that say the same."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, TypeAdapter

from app.drones.urls import scene_named
from app.errors import BadInput
from app.formats.mission.folder import MAP_DIR
from app.formats.record.flight_record import read_scan
from app.formats.sites.geojson import from_geojson
from app.formats.sites.plan_file import Circle, PlanSettings, plan_file
from app.formats.sites.scan_site import circle_site, faults_on_map, site_from
from app.geometry.flight_plan import HIGHEST_M, LOWEST_CEILING_M
from app.geometry.geodesy import Origin
from app.geometry.scan_plan import FURTHEST_STANDOFF_M, NEAREST_STANDOFF_M
from app.geometry.survey_plan import HIGHEST_SURVEY_M
from app.missions.back_ends.choice import DEPTH_METHODS, TRACKERS
from app.missions.flown.history import can_resume
from app.missions.flying.aircraft import default_ceiling_m
from app.missions.scan.check import check_plan, chosen_standoff_m
from app.settings import Settings
from app.station.flights.process import lacks_results, lacks_tracking
from app.station.plans.checklist import checklist_for
from app.station.plans.layout import ScanLayout
from app.station.plans.offered_back_ends import back_end_options, check_offered
from app.station.plans.request import FURTHEST_FLYING, REGION_FILE, FlightRequest, aircraft_named, last_record, one_of
from app.station.simulation.scenes import TARGETS


@dataclass(frozen=True)
class ScanRequest(FlightRequest):
    kind = "scan"
    title = "Scan"

    region: dict[str, Any] | None  # GeoJSON: polygons with a `role`, and a take-off point with a `heading`.
    standoff_m: Annotated[float, Field(ge=NEAREST_STANDOFF_M, le=FURTHEST_STANDOFF_M)]
    height_m: Annotated[float, Field(gt=0, le=HIGHEST_M)] | None
    ceiling_m: Annotated[float, Field(ge=LOWEST_CEILING_M, le=HIGHEST_SURVEY_M)] | None = None  # None: the station's.
    target: dict[str, float] | None = None  # A `Circle`, in place of the region.
    manual: bool = False
    tracker: Annotated[str, one_of(TRACKERS)] | None = None  # Built-in names alone: a module:Class would run code.
    depth: Annotated[str, one_of(DEPTH_METHODS)] | None = None

    @classmethod
    def from_body(cls, body: Mapping[str, Any], settings: Settings) -> Self:
        drone, region, target = body.get("drone") or "", body.get("region"), body.get("target")
        if region is not None and target is not None:
            raise BadInput("A plan has one target. Give either a `region` on the map or a `target` circle.")
        aircraft = aircraft_named(drone)
        return cls(
            drone,
            default_region(drone) if region is None and target is None else region,
            chosen_standoff_m(body.get("standoff_m"), body.get("detail_mm"), aircraft),
            body.get("height_m"),
            default_ceiling_m(aircraft, settings) if body.get("ceiling_m") is None else body["ceiling_m"],
            target,
            bool(body.get("manual")),
            body.get("tracker"),
            body.get("depth"),
        )

    def check(self, settings: Settings) -> None:
        check_offered(self.tracker, self.depth, settings)
        super().check(settings)

    def lay_out(self, settings: Settings, located: Origin | None = None) -> ScanLayout:
        aircraft, circle = aircraft_named(self.drone), self.target and Circle(**self.target)
        site = circle_site(circle, aircraft) if circle else site_from(from_geojson(self.region), aircraft, located)
        ceiling_m = default_ceiling_m(aircraft, settings) if self.ceiling_m is None else self.ceiling_m
        with faults_on_map(site.takeoff):
            plan = site.plan(self.standoff_m, self.height_m, ceiling_m, settings.reserve_pct)
            return ScanLayout(site, check_plan(plan))

    def check_shapes(self) -> None:
        if (self.region is None) == (self.target is None):
            raise BadInput("It must have either a region or a target.")
        if self.target is None:
            site_from(from_geojson(self.region), FURTHEST_FLYING)
        else:
            circle_site(Circle.model_validate(self.target), FURTHEST_FLYING)

    def as_flown(self, folder: Path, settings: Settings) -> ScanLayout:
        drawn = self.lay_out(settings)
        if drawn.site.gps and (record := last_record(folder)):
            with suppress(LookupError, TypeError, ValueError):  # The record is only being begun.
                return self.lay_out(settings, TypeAdapter(Origin).validate_python(read_scan(record)["takeoff"]))
        return drawn

    def checklist(self, layout: ScanLayout, *, again: bool) -> tuple[str, ...]:
        plan = layout.estimate.plan
        ferry_height_m = float(plan.ferry_way_m[0, 2]) if plan.is_ferried else None
        return checklist_for("scan", gps=plan.aircraft.gps, again=again, ferry_height_m=ferry_height_m)

    def write_options(self, folder: Path) -> list[str]:
        settings = PlanSettings(
            target=Circle(**self.target) if self.target else None,
            standoff_m=self.standoff_m,
            height_m=self.height_m,
            ceiling_m=self.ceiling_m,
        )
        (folder / REGION_FILE).write_bytes(plan_file(self.region, settings))
        where = f"--drone={self.drone}", f"--region={folder / REGION_FILE}"
        return [*where, *["--manual"] * self.manual, *back_end_options(self.tracker, self.depth)]

    @staticmethod
    def can_fly_on(folder: Path) -> bool:
        return can_resume(folder) and _has_mapped(folder)

    @staticmethod
    def can_finish(folder: Path) -> bool:
        return lacks_results(folder) and _has_mapped(folder)

    @classmethod
    def must_finish_first(cls, folder: Path) -> bool:
        """While the map lacks a flight, the drone would take off minutes after the checklist, unannounced."""
        return lacks_tracking(folder)


def _has_mapped(folder: Path) -> bool:
    """A try that mapped nothing leaves nothing to go on from."""
    return any((folder / MAP_DIR).rglob("*.jpg"))


def default_region(drone_url: str) -> dict[str, Any]:
    if (scene := scene_named(drone_url)) not in TARGETS:
        raise BadInput("There is no target. Give a `region` or a `target`: only a built-in scene has one of its own.")
    return TARGETS[scene].default_region()
