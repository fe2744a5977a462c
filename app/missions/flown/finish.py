"""The results of a scan or a Go to from what its folder holds. It knows no drone, so it cannot fly."""

from collections.abc import Callable, Sequence
from pathlib import Path

from app.errors import BadInput
from app.formats.mission.folder import JOB_FILE, MissionFolder, reopen
from app.formats.mission.journey import Journey
from app.formats.record.summary import Summary
from app.formats.report.report_file import Report
from app.messages import Message
from app.missions.back_ends.choice import DEFAULTS, BackEnds, Quality, check_builds
from app.missions.flown.history import past_flights
from app.missions.goto.results import require_arrival, write_goto_results
from app.missions.results.stage_clock import StageClock
from app.missions.scan.flown_scan import FlownScan
from app.missions.scan.results import SavedMap, require_complete, write_scan_results
from app.runtime.operator.desk import open_desk
from app.slam.in_flight.map_tally import read_tally


def finish(out_dir: Path, show: Callable[[Message], None], back_ends: BackEnds = DEFAULTS) -> Report:
    """For a flight whose process died after take-off. A scan's mesh is of the kind that its last flight asked for."""
    if not (out_dir / JOB_FILE).exists():
        raise BadInput(f"{out_dir} holds no scan or Go to. Give the folder that was the flight's --out.")
    check_builds(back_ends)
    with reopen(out_dir) as folder, open_desk(out_dir, show) as desk:
        flights = past_flights(folder.record_dir, read_tally(folder.map_dir).flights)
        if not flights:
            raise BadInput(f"No flight in {out_dir} left the ground. Fly again.")
        desk.show(flights[-1].ended)
        asked = FlownScan.of(flights)
        quality: Quality = asked.quality if asked else "final"
        closed = asked is not None and asked.closed
        return finish_flights(folder, flights, StageClock(desk.show), back_ends, quality=quality, closed=closed)


def finish_flights(
    folder: MissionFolder,
    flights: Sequence[Summary],
    stages: StageClock,
    back_ends: BackEnds,
    *,
    quality: Quality,
    closed: bool,
    track_again: bool = False,
) -> Report:
    """Raises MeshpilotError, as the flight's own command does, unless the mission is complete."""
    if journey := Journey.load(flights[-1].folder):
        report = write_goto_results(folder, journey, flights, [], stages, back_ends, track_again=track_again)
        return require_arrival(report, folder.root)
    saved_map = SavedMap.REMAKE if track_again else SavedMap.KEEP_IF_WHOLE
    report = write_scan_results(
        folder,
        FlownScan.of(flights),
        flights,
        [],
        stages,
        back_ends,
        quality=quality,
        closed=closed,
        saved_map=saved_map,
    )
    return require_complete(report, flights[-1].ended, folder.root)
