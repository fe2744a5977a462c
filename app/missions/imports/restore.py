"""Makes a mission of an archive from another station."""

import json
import shutil
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from datetime import UTC
from pathlib import Path
from typing import Annotated, Any
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from app.drones.mavlink import MAVLINK
from app.drones.urls import parse_drone_url
from app.errors import BadInput
from app.formats.mission.archive import Line, MissionRow
from app.formats.mission.archive_names import belongs
from app.formats.mission.archive_reader import bad_manifest, open_archive
from app.formats.mission.edits import Edits
from app.formats.mission.folder import MAP_DIR
from app.formats.mission.journey import Journey
from app.formats.mission.measurement_file import MeasurementFile
from app.formats.mission.result_files import MESH_FILE
from app.formats.report.report_file import REPORT_FILE, Report
from app.formats.sites.bounds import bounds_from
from app.formats.sites.geojson import from_geojson
from app.formats.sites.plan_file import Circle
from app.formats.sites.scan_site import circle_site, site_from
from app.formats.sites.survey_site import survey_site
from app.geometry.flight_plan import HIGHEST_M, LOWEST_CEILING_M
from app.geometry.goto_plan import WIDEST_DETOUR_M, Sensing
from app.geometry.scan_plan import FURTHEST_STANDOFF_M, NEAREST_STANDOFF_M
from app.geometry.survey_plan import HIGHEST_SURVEY_M, MAX_BUDGET_S, MAX_DRONES, Gain
from app.messages import JobProgress
from app.missions.back_ends.choice import DEPTH_METHODS, TRACKERS
from app.missions.flying.aircraft import aircraft_of
from app.planning.grid import Search

_UNPACKING_DIR = ".unfinished-archive"
_MOST_REQUEST_BYTES = 1_000_000  # As in the API.
_FURTHEST_FLYING = aircraft_of(MAVLINK)  # What the plan's own drone can do is checked before it flies.
_GLB_JSON = struct.Struct("<12xI4x")


def _one_of(names: tuple[str, ...]) -> StringConstraints:
    """Built-in names alone. A module:Class would run code."""
    return StringConstraints(pattern=f"^({'|'.join(names)})$")


class _ArchivedFlight(BaseModel, ABC):
    """No more than POST /missions takes. Resuming it makes the same checks of the plan as starting one does."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    drone: Annotated[Line, Field(max_length=500)]
    region: dict[str, Any] | None

    @abstractmethod
    def check_shapes(self) -> None: ...


class ArchivedScan(_ArchivedFlight):
    standoff_m: float = Field(ge=NEAREST_STANDOFF_M, le=FURTHEST_STANDOFF_M)
    height_m: float | None = Field(gt=0, le=HIGHEST_M)
    ceiling_m: float | None = Field(default=None, ge=LOWEST_CEILING_M, le=HIGHEST_SURVEY_M)
    target: Circle | None = None
    manual: bool = False
    tracker: Annotated[str, _one_of(TRACKERS)] | None = None
    depth: Annotated[str, _one_of(DEPTH_METHODS)] | None = None

    def check_shapes(self) -> None:
        if (self.region is None) == (self.target is None):
            raise BadInput("It must have either a region or a target.")
        aircraft = _FURTHEST_FLYING
        circle_site(self.target, aircraft) if self.target else site_from(from_geojson(self.region), aircraft)


class ArchivedGoto(_ArchivedFlight):
    goal_m: list[float] = Field(min_length=3, max_length=3)
    sensing: Annotated[str, _one_of(tuple(Sensing))]
    search: Annotated[str, _one_of(tuple(Search))] | None
    detour_m: float = Field(gt=0, le=WIDEST_DETOUR_M)
    ceiling_m: float = Field(ge=LOWEST_CEILING_M, le=HIGHEST_SURVEY_M)

    def check_shapes(self) -> None:
        if self.region is not None:
            bounds_from(from_geojson(self.region), _FURTHEST_FLYING)


class ArchivedSurvey(_ArchivedFlight):
    drones: list[Annotated[Line, Field(max_length=500)]] = Field(min_length=1, max_length=MAX_DRONES)
    minutes: float = Field(gt=0, le=MAX_BUDGET_S / 60)
    height_m: float = Field(le=HIGHEST_SURVEY_M)
    ceiling_m: float = Field(gt=0, le=HIGHEST_SURVEY_M)
    gain: Annotated[str, _one_of(tuple(Gain))]
    buildings_from: int | None = None

    def check_shapes(self) -> None:
        for url in self.drones:
            parse_drone_url(url)
        survey_site(from_geojson(self.region))


ARCHIVED_FLIGHTS: dict[str, type[_ArchivedFlight]] = {
    "scan": ArchivedScan,
    "goto": ArchivedGoto,
    "survey": ArchivedSurvey,
}


def restore_job(folder: Path, params: dict[str, Any], progress: Callable[[JobProgress], None]) -> dict[str, Any]:
    """Nothing reaches the mission's folder until the whole archive has proved sound. Gives the mission's row."""
    progress(JobProgress("Checking the archive", 0.0))
    unpacked = folder / _UNPACKING_DIR
    shutil.rmtree(unpacked, ignore_errors=True)
    unpacked.mkdir(parents=True)
    try:
        with open_archive(Path(params["archive"])) as archive:
            row = _as_row(archive.manifest.mission)
            archive.unpack(unpacked, lambda share: progress(JobProgress("Unpacking", share)))
        _check_contents(unpacked)
        for path in sorted(unpacked.iterdir(), key=lambda path: path.name == REPORT_FILE):  # The report comes last.
            if (folder / path.name).is_dir():  # From a try that was killed.
                shutil.rmtree(folder / path.name)
            path.replace(folder / path.name)
    finally:
        shutil.rmtree(unpacked)
    return row


def _as_row(mission: MissionRow) -> dict[str, Any]:
    times = {"started_at": mission.started_at, "ended_at": mission.ended_at}
    return {
        **mission.model_dump(),
        **{name: moment and moment.astimezone(UTC).isoformat() for name, moment in times.items()},
        "request": _flight_request(mission) if mission.kind in ARCHIVED_FLIGHTS else {},  # Footage stays behind.
    }


def _flight_request(mission: MissionRow) -> dict[str, Any]:
    request = mission.request
    if len(json.dumps(request)) > _MOST_REQUEST_BYTES:
        raise BadInput("The archive's plan is larger than 1 MB, which no station takes. Download the archive again.")
    try:
        flight = ARCHIVED_FLIGHTS[mission.kind].model_validate(request)
        parse_drone_url(flight.drone)
        flight.check_shapes()
    except ValidationError as error:
        raise bad_manifest(error) from error
    except BadInput as error:
        raise BadInput(f"The archive's plan is not one that a station takes. {error}") from error
    return request | {"buildings_from": None} if mission.kind == "survey" else request  # It was another station's id.


def _check_contents(folder: Path) -> None:
    """Files that name other files must not lead the station to any outside the mission."""
    try:
        Report.load(folder), Edits.load(folder), MeasurementFile.load(folder), Journey.load(folder)
        maps = (path for path in (folder / MAP_DIR).rglob("*") if path.suffix.casefold() == ".npz" and path.is_file())
        pictures = [name for path in maps for name in _pictures_named_in(path)]
        is_contained = all(belongs(f"{MAP_DIR}/{name}") for name in pictures)
        is_contained &= not any(map(_links_to_files, folder.rglob(MESH_FILE)))
    except (BadInput, ValueError, LookupError, TypeError, AttributeError, EOFError, BadZipFile, struct.error) as error:
        raise BadInput(
            "The archive's model, map or measurements are damaged, or are from a newer meshpilot. "
            "Upgrade this station, or download the archive again."
        ) from error
    if not is_contained:
        raise BadInput("The archive is refused, because its model or map points outside the mission.")


def _pictures_named_in(path: Path) -> Iterator[str]:
    with np.load(path) as stored:
        index = json.loads(str(stored["index"])) if "index" in stored else {}
    yield from index.get("pictures", ())
    yield from (keyframe["image"] for keyframe in index.get("keyframes", ()))


def _links_to_files(glb: Path) -> bool:
    with glb.open("rb") as file:
        gltf = json.loads(file.read(*_GLB_JSON.unpack(file.read(_GLB_JSON.size))))
    return any("uri" in part for part in (*gltf.get("buffers", ()), *gltf.get("images", ())))
