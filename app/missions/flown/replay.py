"""A scan's or a Go to's results, made again from its record alone."""

from collections.abc import Callable
from pathlib import Path

from app.errors import BadInput
from app.formats.mission.folder import JOB_FILE, RECORD_DIR, MissionFolder, claim, reopen
from app.formats.mission.journey import JOURNEY_FILE
from app.formats.record.flight_record import LOG_FILE, flight_dirs
from app.formats.report.report_file import Report
from app.messages import JobProgress
from app.missions.back_ends.choice import DEFAULTS, BackEnds, Quality, check_builds
from app.missions.flown.finish import finish_flights
from app.missions.flown.history import past_flights
from app.missions.results.failure import failure
from app.missions.results.stage_clock import StageClock
from app.missions.scan.job import check_quality


def replay(
    source: Path,
    out_dir: Path | None,
    quality: Quality,
    closed: bool,
    progress: Callable[[JobProgress], None],
    back_ends: BackEnds = DEFAULTS,
) -> tuple[Report, Path]:
    """Gives the report and its folder. Raises MeshpilotError, as the scan did, unless the model is complete."""
    check_quality(quality, closed)
    record_dir = _find_record(source)
    if closed and (record_dir / JOURNEY_FILE).exists():
        raise BadInput("A Go to's mesh is of what the drone passed, and cannot be closed. Leave out --closed.")
    check_builds(back_ends)
    with _take_folder(record_dir, out_dir) as folder:
        flights, stages = past_flights(record_dir), StageClock.of(progress)
        if not flights:
            raise failure(folder.root, [f"{record_dir} stops before any take-off. Fly again."], frames=0)
        report = finish_flights(folder, flights, stages, back_ends, quality=quality, closed=closed, track_again=True)
    return report, folder.root


def _find_record(source: Path) -> Path:
    for record_dir in (source / RECORD_DIR, source):
        if flight_dirs(record_dir):
            return record_dir
    raise BadInput(f"{source} holds no flight record. Give a flight's folder, which has {RECORD_DIR}/{LOG_FILE}.")


def _take_folder(record_dir: Path, out_dir: Path | None) -> MissionFolder:
    whole = record_dir.resolve()
    if whole.name == RECORD_DIR and (out_dir is None or out_dir.resolve() == whole.parent):
        root = record_dir.parent if record_dir.name == RECORD_DIR else whole.parent
        # A record may have been copied in among the user's own files, which results must not replace.
        return reopen(root) if (root / JOB_FILE).exists() else claim(root, {"kind": "replay"}, inputs=[RECORD_DIR])
    if out_dir is None:
        raise BadInput(f"{record_dir} is a record outside its own folder. Give --out a new folder for the results.")
    return claim(out_dir, {"kind": "replay", "record": whole})
