"""The results of a scan or a Go to whose process died after take-off. It knows no drone, so it cannot fly."""

from collections.abc import Callable
from pathlib import Path

from app.errors import BadInput, MeshpilotError
from app.formats.mission.folder import JOB_FILE, reopen
from app.formats.mission.journey import Journey
from app.formats.report.report_file import Report
from app.messages import Message
from app.missions.back_ends.choice import DEFAULTS, BackEnds, check_builds
from app.missions.flown.history import catch_up, past_flights
from app.missions.goto.results import require_arrival, write_goto_results
from app.missions.results.stage_clock import StageClock
from app.missions.scan.results import Site, explain, failure, make_results, require_complete
from app.runtime.operator.desk import open_desk
from app.slam.in_flight.map_tally import read_tally


def finish_scan(out_dir: Path, show: Callable[[Message], None], back_ends: BackEnds = DEFAULTS) -> Report:
    """Unlike a replay it keeps a saved map that holds every flight, whichever tracker made it."""
    if not (out_dir / JOB_FILE).exists():
        raise BadInput(f"{out_dir} holds no scan or Go to. Give the folder that was the flight's --out.")
    check_builds(back_ends)
    with reopen(out_dir) as folder, open_desk(out_dir, show) as desk:
        mapped = read_tally(folder.map_dir).flights
        flights = past_flights(folder.record_dir, mapped)
        if not flights:
            raise BadInput(f"No flight in {out_dir} left the ground. Fly again.")
        ended, stages = flights[-1].ended, StageClock(desk.show)
        desk.show(ended)
        if journey := Journey.load(flights[-1].folder):
            return require_arrival(write_goto_results(folder, journey, flights, [], stages, back_ends), out_dir)
        site = Site.of(flights)
        warnings = [] if ended.completed else [ended.reason]
        try:
            if mapped < len(flights):
                warnings += catch_up(folder.map_dir, flights, back_ends.tracker, stages)
            report = make_results(folder, site, flights, warnings, stages, back_ends, quality="final", closed=False)
        except (MeshpilotError, OSError) as error:
            frames = sum(flight.pictures for flight in flights)
            raise failure(out_dir, [*warnings, explain(error, out_dir)], frames) from error
    if not ended.completed:
        raise MeshpilotError(f"The scan had ended early. {ended.reason} What was captured is in {out_dir}.")
    return require_complete(report, out_dir)
