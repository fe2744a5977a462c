"""What the operator asks of a survey, and the flight's command-line options that say the same."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from app.drones.kinds import mavlink_kind
from app.drones.sharing import with_own_ports
from app.drones.urls import SimulatedDrone, is_autopilot, parse_drone_url, scene_named
from app.errors import BadInput
from app.formats.mission.archive_names import KNOWN_BUILDINGS_FILE
from app.formats.routes import ROUTES_FILE, read_routes
from app.formats.sites.geojson import from_geojson
from app.formats.sites.plan_file import PlanSettings, plan_file
from app.formats.sites.survey_site import survey_site
from app.formats.survey.buildings_file import write_buildings
from app.formats.survey.folder import SurveyFolder
from app.geometry.buildings import Building
from app.geometry.survey_plan import HIGHEST_SURVEY_M, MAX_BUDGET_S, MAX_DRONES, Gain
from app.missions.flown.history import readable_report
from app.missions.survey.check import lay_out, preview_survey
from app.missions.survey.job import DEFAULT_HEIGHT_M, DEFAULT_MINUTES, SurveyJob
from app.missions.survey.pads import chosen_frame, presumed_pads
from app.settings import Settings
from app.station.drone_url import check_drone_url
from app.station.plans.checklist import survey_checklist
from app.station.plans.request import REGION_FILE, DroneUrl, FlightRequest, kind_named, one_of
from app.station.plans.survey_layout import SurveyLayout
from app.station.simulation.scenes import AREAS
from app.store.models import MissionStatus

USUAL_DRONE_COUNT = 3


@dataclass(frozen=True)
class SurveyRequest(FlightRequest):
    kind = "survey"
    title = "Survey"
    resumed_from = (*FlightRequest.resumed_from, MissionStatus.COMPLETE)  # Its minutes may have run out.

    # `drone` is the first. Each is empty if the survey is only planned.
    drones: Annotated[list[DroneUrl], Field(min_length=1, max_length=MAX_DRONES)]
    region: dict[str, Any]  # GeoJSON: the area as its `target`, a fence, zones and take-off points.
    minutes: Annotated[float, Field(gt=0, le=MAX_BUDGET_S / 60)]
    height_m: Annotated[float, Field(le=HIGHEST_SURVEY_M)]
    ceiling_m: Annotated[float, Field(gt=0, le=HIGHEST_SURVEY_M)]
    gain: Annotated[str, one_of(Gain)]
    buildings_from: int | None = None  # A mission.
    known_deg: Sequence[Building] | None = field(default=None, metadata={"stored": False})  # That mission's buildings.

    @classmethod
    def from_body(cls, body: Mapping[str, Any], settings: Settings) -> Self:
        given = {name: value for name, value in body.items() if value is not None}
        drones = given.get("drones") or [given.get("drone", "")] * given.get("drone_count", USUAL_DRONE_COUNT)
        if "drones" in given and ("drone_count" in given or given.get("drone", drones[0]) != drones[0]):
            raise BadInput("`drones` names every drone. Leave out `drone` and `drone_count`.")
        if "region" not in given and scene_named(drones[0]) not in AREAS:
            raise BadInput("There is no area. Give a `region`: only a built-in scene has one of its own.")
        return cls(
            drones[0],
            drones,
            given["region"] if "region" in given else AREAS[scene_named(drones[0])].default_region(),
            given.get("minutes", DEFAULT_MINUTES),
            given.get("height_m", DEFAULT_HEIGHT_M),
            given.get("ceiling_m", HIGHEST_SURVEY_M),
            given.get("gain", Gain.CONFIDENCE.value),
            given.get("buildings_from"),
        )

    def check(self, settings: Settings) -> None:
        """One that is resumed has its known buildings in its folder, and plans from those."""
        for url in self.drones:
            check_drone_url(url)
        if self.buildings_from is not None and self.known_deg is None:
            self._without_routes(settings)
        else:
            self.lay_out(settings)

    def lay_out(self, settings: Settings) -> SurveyLayout:
        return SurveyLayout.previewed(preview_survey(self._job(settings)))

    def check_shapes(self) -> None:
        for url in self.drones:
            parse_drone_url(url)
        survey_site(from_geojson(self.region))

    def as_flown(self, folder: Path, settings: Settings) -> SurveyLayout:
        if (folder / ROUTES_FILE).exists():
            stored = read_routes(folder / ROUTES_FILE)
            return SurveyLayout.of(stored.takeoff, stored.plan, stored.routes)
        return self._without_routes(settings)

    def checklist(self, layout: SurveyLayout, *, again: bool) -> tuple[str, ...]:
        return survey_checklist(not url or is_autopilot(url) for url in self.drones)

    def write_options(self, folder: Path) -> list[str]:
        own = {name: getattr(self, name) for name in ("minutes", "height_m", "ceiling_m", "gain")}
        (folder / REGION_FILE).write_bytes(plan_file(self.region, PlanSettings(kind="survey", **own)))
        known = folder / KNOWN_BUILDINGS_FILE
        if self.known_deg is not None:
            write_buildings(known, self.known_deg)
        drones = (f"--drone={url}" for url in self.drones)
        return [str(folder / REGION_FILE), *drones, *[f"--buildings={known}"] * known.exists()]

    @staticmethod
    def can_fly_on(folder: Path) -> bool:
        report = readable_report(folder)
        return bool(report and report.survey and report.survey.cells_left)

    @staticmethod
    def can_finish(folder: Path) -> bool:
        report = readable_report(folder)
        reported = max((each.flight for each in report.survey.drones), default=0) if report and report.survey else 0
        with suppress(BadInput, OSError):
            return len(SurveyFolder(folder).logs()) > reported
        return True  # Finishing it names what is wrong with the file.

    def _without_routes(self, settings: Settings) -> SurveyLayout:
        frame = chosen_frame(job := self._job(settings))
        return SurveyLayout.of(frame, lay_out(job, frame, presumed_pads(job, frame)).setup.plan, [])

    def _job(self, settings: Settings) -> SurveyJob:
        urls = [url for url in self.drones if url]
        _check_together(urls)
        return SurveyJob(
            survey_site(from_geojson(self.region)),
            [kind_named(url) if url else mavlink_kind() for url in self.drones],
            self.minutes,
            self.height_m,
            Gain(self.gain),
            self.ceiling_m,
            settings.reserve_pct,
            self.known_deg,
            urls=urls,
        )


def _check_together(urls: Sequence[str]) -> None:
    drones = [parse_drone_url(url) for url in urls]
    real = [drone for drone in drones if not isinstance(drone, SimulatedDrone)]
    if len(real) < len(drones) and len(set(drones)) > 1:
        raise BadInput("A fleet flies in one place. Give only real drones, or the same simulated one for each.")
    with_own_ports(real)
