"""A scan's flights become its result folder: straight after them, in `finish`, or in a replay."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

from app.errors import MeshpilotError
from app.formats.mission.folder import MissionFolder
from app.formats.record.flight_record import VIDEO_FILE
from app.formats.record.summary import Summary
from app.formats.report.report_file import REPORT_PAGE, Report
from app.geometry.geodesy import Origin
from app.mapping.sparse_map import SparseMap
from app.messages import FlightEnded
from app.missions.back_ends.choice import BackEnds, Choice, Quality
from app.missions.back_ends.map_maker import is_made_by, read_maker
from app.missions.flown.history import catch_up, remake_map
from app.missions.results.failure import explain, failure
from app.missions.results.stage_clock import StageClock
from app.missions.scan.flown_scan import FlownScan
from app.slam.in_flight.map_tally import read_tally

_LEFT_OUT = "No picture of the last flight is in the model."
_NO_REGION = "The record does not name the scan's region, so the model is cropped as an import is."


class SavedMap(Enum):
    """What becomes of the map that is in the folder."""

    KEEP_IF_OWN = auto()  # If the chosen tracker made it.
    KEEP_IF_WHOLE = auto()  # Also another tracker's, if it holds every flight.
    REMAKE = auto()


def write_scan_results(
    folder: MissionFolder,
    scan: FlownScan | None,
    flights: Sequence[Summary],
    troubles: Sequence[str],
    stages: StageClock,
    back_ends: BackEnds,
    *,
    quality: Quality,
    closed: bool,
    saved_map: SavedMap,
) -> Report:
    """Tracks from the record what the map lacks. If no model can be made, it writes the report of that and raises."""
    ended, map_dir, cuts = flights[-1].ended, folder.map_dir, list[str]()
    warnings = [*([] if ended.completed else [ended.reason]), *troubles, *([] if scan else [_NO_REGION])]
    try:
        if untracked := flights[_flights_kept(map_dir, len(flights), back_ends.tracker, saved_map) :]:
            warnings += (cuts := _cuts_in(untracked))
            track = remake_map if saved_map is SavedMap.REMAKE else catch_up
            warnings += track(map_dir, flights, back_ends.tracker, stages)
        return _from_map(folder, scan, flights, warnings, stages, back_ends, quality, closed, has_gaps=bool(cuts))
    except (MeshpilotError, OSError) as error:
        frames = sum(flight.pictures for flight in flights)
        raise failure(folder.root, [*warnings, explain(error, folder.root)], frames) from error


def require_complete(report: Report, ended: FlightEnded, root: Path, go_on: str = "") -> Report:
    if not ended.completed:
        raise MeshpilotError(f"The scan ended early. {ended.reason} What was captured is in {root}. {go_on}".rstrip())
    if report.status != "complete":
        raise MeshpilotError(f"The scan was flown, but its model is partial. {root / REPORT_PAGE} says why.")
    return report


def _flights_kept(map_dir: Path, flown: int, tracker: Choice, saved_map: SavedMap) -> int:
    if saved_map is SavedMap.REMAKE or not (mapped := read_tally(map_dir).flights):
        return 0
    is_kept = (saved_map is SavedMap.KEEP_IF_WHOLE and mapped >= flown) or is_made_by(map_dir, tracker)
    return mapped if is_kept else 0


def _cuts_in(flights: Sequence[Summary]) -> list[str]:
    return [
        f"{each.folder / VIDEO_FILE} lacks {each.lost_pictures} of its pictures. Copy the record again."
        for each in flights
        if each.lost_pictures
    ]


def _from_map(
    folder: MissionFolder,
    scan: FlownScan | None,
    flights: Sequence[Summary],
    warnings: Sequence[str],
    stages: StageClock,
    back_ends: BackEnds,
    quality: Quality,
    closed: bool,
    *,
    has_gaps: bool,
) -> Report:
    """With `has_gaps` the map was made from less than the flights filmed."""
    if problem := read_tally(folder.map_dir).problem:
        raise MeshpilotError(problem)

    from app.missions.results.write import write_results  # Slow to load, so not before it is needed.

    sparse = SparseMap.load(folder.map_dir)
    in_metres = sparse.scale_source is not None  # If not, the map is in no mission frame, and the region means nothing.
    if in_metres and sparse.origin is None and scan and scan.takeoff:
        sparse = replace(sparse, origin=Origin.at(scan.takeoff))
    earlier = [f"Flight {number} ended early. {each.ended.reason}" for number, each in enumerate(flights[:-1], start=1)]
    last = flights[-1]
    first_picture = last.next_picture - last.pictures
    left_out = last.pictures > 0 and all(int(name) < first_picture for name in sparse.frame_poses)
    return write_results(
        sparse,
        folder.root,
        quality=quality,
        plan=scan.plan if scan and in_metres else None,
        complete=last.ended.completed and in_metres and not (has_gaps or left_out),
        warnings=[*warnings, *earlier, *[_LEFT_OUT] * left_out],
        progress=stages,
        closed=closed,
        back_ends=back_ends,
        tracker=read_maker(folder.map_dir).method,
        planner=scan.planner if scan else None,
    )
