"""Makes a mission of an archive from another station."""

import json
import shutil
import struct
from collections.abc import Callable, Iterator
from datetime import UTC
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from pydantic import ValidationError

from app.errors import BadInput
from app.formats.mission.archive import MissionRow
from app.formats.mission.archive_names import belongs
from app.formats.mission.archive_reader import bad_manifest, open_archive
from app.formats.mission.edits import Edits
from app.formats.mission.folder import MAP_DIR
from app.formats.mission.journey import Journey
from app.formats.mission.measurement_file import MeasurementFile
from app.formats.mission.result_files import MESH_FILE
from app.formats.report.report_file import REPORT_FILE, Report
from app.messages import JobProgress
from app.station.plans.kinds import FLIGHT_KINDS

_UNPACKING_DIR = ".unfinished-archive"
_MOST_REQUEST_BYTES = 1_000_000  # As in the API.
_GLB_JSON = struct.Struct("<12xI4x")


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
        "request": _flight_request(mission) if mission.kind in FLIGHT_KINDS else {},  # Footage stays behind.
    }


def _flight_request(mission: MissionRow) -> dict[str, Any]:
    request = mission.request
    if len(json.dumps(request)) > _MOST_REQUEST_BYTES:
        raise BadInput("The archive's plan is larger than 1 MB, which no station takes. Download the archive again.")
    try:
        FLIGHT_KINDS[mission.kind].check_archived(request)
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
