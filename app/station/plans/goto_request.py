"""What the operator asks of a Go to, and the flight's command-line options that say the same."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from app.errors import BadInput
from app.formats.mission.journey import Journey
from app.formats.sites.bounds import Bounds, bounds_from
from app.formats.sites.geojson import from_geojson
from app.formats.sites.plan_file import PlanSettings, plan_file
from app.formats.sites.scan_site import faults_on_map
from app.geometry.flight_plan import LOWEST_CEILING_M
from app.geometry.geodesy import Origin
from app.geometry.goto_plan import DEFAULT_DETOUR_M, WIDEST_DETOUR_M, Sensing
from app.geometry.survey_plan import HIGHEST_SURVEY_M
from app.missions.flown.history import report_status
from app.missions.flying.aircraft import default_ceiling_m
from app.missions.goto.check import check_goto, check_sensing
from app.planning.grid import Search
from app.settings import Settings
from app.station.flights.process import has_path, lacks_results
from app.station.plans.checklist import checklist_for
from app.station.plans.layout import GotoLayout
from app.station.plans.request import FURTHEST_FLYING, REGION_FILE, FlightRequest, aircraft_named, last_record, one_of

USUAL_HEIGHT_M = 1.2  # What the page offers for a goal.


@dataclass(frozen=True)
class GotoRequest(FlightRequest):
    kind = "goto"
    title = "Go to"

    goal_m: Annotated[list[float], Field(min_length=3, max_length=3)]
    sensing: Annotated[str, one_of(Sensing)]
    search: Annotated[str, one_of(Search)] | None  # A rig searches no path.
    detour_m: Annotated[float, Field(gt=0, le=WIDEST_DETOUR_M)]
    ceiling_m: Annotated[float, Field(ge=LOWEST_CEILING_M, le=HIGHEST_SURVEY_M)]
    region: dict[str, Any] | None = None  # GeoJSON: a take-off point with a `heading`, a fence and zones.

    @classmethod
    def from_body(cls, body: Mapping[str, Any], settings: Settings) -> Self:
        given = {name: value for name, value in body.items() if value is not None}
        if "goal_m" not in given:
            raise BadInput("There is no goal. Give `goal_m`: metres ahead of take-off, to its left, and up.")
        sensing = given.get("sensing", Sensing.CAMERA.value)
        return cls(
            given.get("drone", ""),
            given["goal_m"],
            sensing,
            given.get("search", Search.ASTAR.value if sensing == Sensing.CAMERA else None),
            given.get("detour_m", DEFAULT_DETOUR_M),
            given.get("ceiling_m", default_ceiling_m(aircraft_named(given.get("drone", "")), settings)),
            given.get("region"),
        )

    def check(self, settings: Settings) -> None:
        check_sensing(self.drone, Sensing(self.sensing))
        super().check(settings)

    def lay_out(self, settings: Settings, located: Origin | None = None) -> GotoLayout:
        if self.sensing == Sensing.RIG and self.search:
            raise BadInput("A rig searches no path. Leave out `search`.")
        aircraft = aircraft_named(self.drone)
        drawing = None if self.region is None else from_geojson(self.region)
        bounds = Bounds(aircraft=aircraft) if drawing is None else bounds_from(drawing, aircraft, located)
        x_m, y_m, z_m = self.goal_m
        plan = bounds.goto_plan((x_m, y_m, z_m), self.detour_m, self.ceiling_m, settings.reserve_pct)
        with faults_on_map(bounds.takeoff):
            return GotoLayout(bounds, check_goto(plan, Sensing(self.sensing)))

    def check_shapes(self) -> None:
        if self.region is not None:
            bounds_from(from_geojson(self.region), FURTHEST_FLYING)

    def as_flown(self, folder: Path, settings: Settings) -> GotoLayout:
        drawn, record = self.lay_out(settings), last_record(folder)
        if not (drawn.site.gps and record and (journey := Journey.load(record)) and (takeoff := journey.takeoff)):
            return drawn
        located = Origin(takeoff.longitude_deg, takeoff.latitude_deg, takeoff.heading_deg)
        return replace(self, goal_m=list(journey.goal_m)).lay_out(settings, located)

    def checklist(self, layout: GotoLayout, *, again: bool) -> tuple[str, ...]:
        return checklist_for("goto", gps=layout.site.aircraft.gps, again=again, sensing=Sensing(self.sensing))

    def write_options(self, folder: Path) -> list[str]:
        own = {name: value for name, value in vars(self).items() if name not in ("drone", "region")}
        (folder / REGION_FILE).write_bytes(plan_file(self.region, PlanSettings(kind="goto", **own)))
        return [f"--drone={self.drone}", f"--region={folder / REGION_FILE}"]

    @staticmethod
    def can_fly_on(folder: Path) -> bool:
        """It starts again from take-off, with a new map."""
        return report_status(folder) == "partial"

    @staticmethod
    def can_finish(folder: Path) -> bool:
        return lacks_results(folder) and has_path(folder)
