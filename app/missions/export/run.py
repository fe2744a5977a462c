"""A finished result in other forms: into a folder for the command line, or as one download for the station."""

import secrets
import zipfile
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from app.errors import BadInput
from app.formats.digest import digest
from app.formats.export.folder import staging
from app.formats.mission.archive import ARCHIVE_FILE, MissionRow, archive_chunks
from app.formats.mission.edits import Edits
from app.formats.mission.folder import JOB_FILE, RECORD_DIR
from app.formats.mission.journey import JOURNEY_FILE
from app.formats.record.flight_record import LOG_FILE
from app.formats.report.report_file import REPORT_FILE, REPORT_PAGE, Report
from app.geometry.goto_plan import Sensing
from app.messages import JobProgress
from app.missions.export.downloads import Download, state_of, workshop
from app.missions.export.formats import FORMATS, Drafting, Order
from app.missions.export.writers import WRITERS, Exported, Result

ARCHIVE = "archive"
_WRITING_SHARE = 0.95  # Of a job. The rest is zipping.
Progress = Callable[[JobProgress], None]


def export(
    result_dir: Path,
    out_dir: Path,
    formats: Collection[str],
    progress: Progress,
    name: str | None = None,
    drafting: Drafting | None = None,
) -> tuple[Report, list[Exported]]:
    """Only reads the result. Raises BadInput, and exports nothing, rather than replace a file of the user's."""
    report, edits = _finished_report(result_dir), Edits.load(result_dir)
    ended = datetime.fromtimestamp((result_dir / REPORT_FILE).stat().st_mtime, UTC)
    order = Order(name or _folder_name(result_dir), ended.astimezone().date(), drafting or Drafting())
    chosen = [each for each in dict.fromkeys(formats) if each != ARCHIVE]
    result = _open(result_dir, edits, order, chosen)
    with staging(out_dir, _identity(result_dir)) as folder:
        exported = [_write(result, each, folder, progress) for each in chosen]
        if ARCHIVE in formats:
            progress(JobProgress("Writing the archive", 0.0))
            exported.append(_archive(result_dir, folder, order.name, report, ended))
    return result.report, exported


def export_job(folder: Path, params: dict[str, Any], progress: Progress) -> dict[str, Any]:
    """`params` holds the `format` and the fields of an `Order`."""
    format_name, order = params["format"], TypeAdapter(Order).validate_python(params)
    with workshop(folder, order.name) as downloads:
        state = state_of(folder, format_name, order.name)  # First, so that a change meanwhile makes it stale.
        _finished_report(folder)
        (written := downloads / "unfinished").mkdir(exist_ok=True)
        result = _open(folder, Edits.load(folder), order, [format_name])
        exported = _write(result, format_name, written, progress, _WRITING_SHARE)
        download = Download(state, f"{format_name}-{secrets.token_hex(4)}", exported.note, order.drafting)
        if FORMATS[format_name].download.endswith(".zip"):
            own = written / exported.name
            _zip(own if own.is_dir() else written, download.path(folder), progress)
        else:
            (written / exported.name).replace(download.path(folder))
        download.save(folder, format_name)
    return {"format": format_name, "note": exported.note}


def _open(folder: Path, edits: Edits, order: Order, formats: Collection[str]) -> Result:
    report = _finished_report(edits.model_dir(folder))
    for name in formats:
        if not FORMATS[name].source(folder).is_file():
            if report.goto and not report.triangles:
                why = "A rig makes no mesh" if report.goto.sensing is Sensing.RIG else "This Go to made no mesh"
                raise BadInput(f"{why}, so it has no {name.upper()}. Export it as an archive, or use {JOURNEY_FILE}.")
            raise BadInput(f"{folder} has lost its {FORMATS[name].needs}. Put it back, or run the job again.")
    return Result(folder, edits, report, order)


def _write(result: Result, format_name: str, folder: Path, progress: Progress, most: float = 1.0) -> Exported:
    def show(share: float) -> None:
        progress(JobProgress(f"Writing {format_name.upper()}", most * share))

    show(0.0)
    return WRITERS[format_name](result, folder, show)


def _zip(folder: Path, path: Path, progress: Progress) -> None:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    with zipfile.ZipFile(path, "w", compresslevel=3) as packed:
        for number, file in enumerate(files):
            progress(JobProgress("Zipping", _WRITING_SHARE + (1 - _WRITING_SHARE) * number / len(files)))
            method = zipfile.ZIP_STORED if file.suffix in (".jpg", ".png") else zipfile.ZIP_DEFLATED
            packed.write(file, file.relative_to(folder), method)


def _archive(result_dir: Path, folder: Path, name: str, report: Report, ended: datetime) -> Exported:
    """A folder keeps no request that a station could resume, so it arrives there as an import."""
    reason = next(iter(report.warnings), None) if report.status == "partial" else None
    facts: dict[str, Any] = {"kind": "import", "notes": "", "request": {}, "starts": 1}
    row = MissionRow(name=name, status=report.status, reason=reason, started_at=ended, ended_at=ended, **facts)
    with (folder / ARCHIVE_FILE).open("wb") as file:
        file.writelines(archive_chunks(result_dir, row))
    return Exported(ARCHIVE_FILE, "drop it on a station's Import screen")


def _folder_name(folder: Path) -> str:
    return "".join(char if char.isprintable() else "?" for char in folder.resolve().name)[:80] or "Model"


def _identity(result_dir: Path) -> str:
    """It outlasts a new mesh or scale. Two flights with the same options differ in their records."""
    paths = (result_dir / JOB_FILE, result_dir / RECORD_DIR / LOG_FILE)
    return "".join(digest(path) for path in paths if path.is_file())


def _finished_report(result_dir: Path) -> Report:
    if not result_dir.is_dir():
        raise BadInput(f"{result_dir} is not a folder. Give the --out folder of a scan or a reconstruction.")
    report = Report.load(result_dir)
    if report is None:
        raise BadInput(
            f"{result_dir} has no {REPORT_FILE}. Give the --out folder of a scan or a reconstruction that has ended."
        )
    if report.status == "failed":
        raise BadInput(
            f"The job in {result_dir} made no model. Its {REPORT_PAGE} says why; mend that and run it again."
        )
    return report
