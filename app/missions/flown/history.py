"""The flights that a scan has had so far, and the one map that they make together."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from app.errors import BadInput, MeshpilotError
from app.formats.mission.folder import JOB_FILE, MAP_DIR, RECORD_DIR
from app.formats.mission.journey import JOURNEY_FILE
from app.formats.record.flight_record import flight_dir, flight_dirs, read_record
from app.formats.record.summary import Summary, summarise, was_completed
from app.formats.report.report_file import Report
from app.messages import JobProgress, Stage
from app.missions.back_ends.choice import Choice
from app.missions.back_ends.map_maker import is_made_by
from app.missions.flying.aircraft import recorded_aircraft
from app.missions.flying.stages import build_tracker
from app.runtime.outcome import StageFailed
from app.runtime.replay import replay_into_tracker
from app.runtime.routes import Node
from app.slam.in_flight.map_tally import read_tally

_TRACKING_BYTES = 100e6
_NEW_MAP_DIR = ".unfinished-map"


def can_resume(root: Path) -> bool:
    """Whether the command that began this scan would fly again. It reads little, so a list of missions may ask."""
    try:
        return (root / JOB_FILE).exists() and not is_flown(root) and not read_tally(root / MAP_DIR).bars_flying_on
    except (BadInput, OSError):  # The flight itself names what is wrong with such a map.
        return True


def is_flown(root: Path) -> bool:
    last_flight = flight_dirs(root / RECORD_DIR)[-1:]
    return any(map(was_completed, last_flight)) or report_status(root) == "complete"


def readable_report(root: Path) -> Report | None:
    try:
        return Report.load(root)
    except BadInput:
        return None


def report_status(root: Path) -> str | None:
    report = readable_report(root)
    return report.status if report else None


def past_flights(record_dir: Path, mapped: int = 0) -> list[Summary]:
    """All but a last try that stayed on the ground. The first `mapped` flew, whatever is left of their records."""
    count = max(mapped, len(flight_dirs(record_dir)))
    flights = [summarise(flight_dir(record_dir, number)) for number in range(1, count + 1)]
    while len(flights) > mapped and not flights[-1].ended.flew:
        flights.pop()
    return flights


def catch_up(
    map_dir: Path,
    flights: Sequence[Summary],
    tracker: Choice,
    progress: Callable[[JobProgress], None],
    *,
    more_to_come: bool = False,
) -> list[str]:
    """Tracks from the record each flight that the saved map lacks, or all if it is another's. Returns warnings."""
    if read_tally(map_dir).flights and not is_made_by(map_dir, tracker):
        return remake_map(map_dir, flights, tracker, progress, more_to_come=more_to_come)
    map_dir.mkdir(exist_ok=True)
    warnings = []
    for number, flight in list(enumerate(flights, start=1))[read_tally(map_dir).flights :]:
        check_disk(map_dir, _TRACKING_BYTES, "tracking the record")
        stage = "Tracking the record" if len(flights) == 1 else f"Tracking flight {number}"
        if failure := _track(map_dir, flight, tracker, stage, progress):
            if not read_tally(map_dir).in_metres and number == len(flights) and not more_to_come:
                raise MeshpilotError(failure.line)
            # One flight that cannot be tracked must not cost the others.
            warnings.append(f"Flight {number} is left out of the model. {failure.line}")
            replay_into_tracker([], _tracker_for(map_dir, flight, tracker), flight.ended, lambda _: None)
    return warnings


def remake_map(
    map_dir: Path,
    flights: Sequence[Summary],
    tracker: Choice,
    progress: Callable[[JobProgress], None],
    *,
    more_to_come: bool = False,
) -> list[str]:
    """The old map stays until the new one is whole."""
    new_dir = map_dir.with_name(_NEW_MAP_DIR)
    shutil.rmtree(new_dir, ignore_errors=True)
    try:
        warnings = catch_up(new_dir, flights, tracker, progress, more_to_come=more_to_come)
        if (problem := read_tally(new_dir).problem) and not more_to_come:
            raise MeshpilotError(problem)
        shutil.rmtree(map_dir, ignore_errors=True)
        new_dir.rename(map_dir)
    finally:
        shutil.rmtree(new_dir, ignore_errors=True)
    return warnings


def check_disk(folder: Path, needed_bytes: float, purpose: str) -> None:
    if (free := shutil.disk_usage(folder).free) < needed_bytes:
        raise MeshpilotError(
            f"The disk has {free / 1e6:.0f} MB free, and {purpose} needs {needed_bytes / 1e6:.0f} MB. Free some space."
        )


def _tracker_for(map_dir: Path, flight: Summary, tracker: Choice) -> Stage:
    travelling = (flight.folder / JOURNEY_FILE).exists()
    return build_tracker(map_dir, tracker, aircraft=recorded_aircraft(flight.folder), travelling=travelling)


def _track(
    map_dir: Path, flight: Summary, tracker: Choice, stage: str, progress: Callable[[JobProgress], None]
) -> StageFailed | None:
    progress(JobProgress(stage, 0.0))
    try:
        messages, built = read_record(flight.folder), _tracker_for(map_dir, flight, tracker)
        replay_into_tracker(messages, built, flight.ended, lambda share: progress(JobProgress(stage, share)))
    except (OSError, MemoryError):  # The computer's fault, so another try may succeed.
        raise
    except Exception as error:
        return StageFailed.from_error(Node.TRACKER, error)
    return None
