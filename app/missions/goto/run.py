"""The Go to: fly to a point through an unknown place, land there, and make the results from what was captured."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.drones.kinds import RIG_KIND
from app.errors import BadInput
from app.formats.mission.journey import Journey
from app.formats.record.summary import Summary
from app.formats.report.report_file import Report, Trip
from app.geometry.goto_plan import Sensing
from app.missions.back_ends.choice import DEFAULTS
from app.missions.back_ends.trial import try_networks
from app.missions.flown.history import is_flown, past_flights
from app.missions.flying.run import WITHOUT_FLYING, Console, DroneOpener, Flying, open_mission
from app.missions.flying.stages import NextFlight
from app.missions.goto.check import estimate_goto
from app.missions.goto.job import GotoJob
from app.missions.goto.results import NEXT_MAP_DIR, WRITING, require_arrival, write_goto_results
from app.missions.goto.stages import goto_builders
from app.runtime.operator.desk import ADJUSTING

_FLY_AGAIN = "To fly again, carry the drone back to its take-off point, and run the same command."


def goto(job: GotoJob, out_dir: Path, open_drone: DroneOpener, console: Console) -> Report:
    """Flies once more, unless this job has arrived in this folder. Raises MeshpilotError unless it arrives."""
    identity, planned = job.identity, job.journey
    try_networks(job.detector_weights, job.depth_weights, job.obstacle_weights)
    unflown = Trip(planned.goal_m, planned.sensing, planned.search)
    with open_mission(out_dir, identity, [job.drone], console, unflown) as mission:
        folder, flights = mission.folder, past_flights(mission.folder.record_dir)
        has_arrived, troubles = is_flown(folder.root), list[str]()
        if has_arrived:
            _take_up_arrival(mission, flights)
        else:
            _announce(job, mission, flights)
            mission.confirm(again=bool(flights))
        with mission.at_desk() as (desk, stages):
            if not has_arrived:
                flight = _next_flight(mission, flights)
                builders, drone = partial(goto_builders, job, flight), partial(open_drone, len(flights))
                next_stage = ADJUSTING if job.sensing is Sensing.CAMERA else WRITING
                kind = job.kind if job.sensing is Sensing.CAMERA else RIG_KIND
                flown, troubles = mission.fly(flight, builders, drone, desk, stages, next_stage, kind=kind)
                flights.append(flown)
            journey = replace(Journey.load(flights[-1].folder) or planned, takeoff=job.takeoff)
            report = write_goto_results(folder, journey, flights, troubles, stages, DEFAULTS)
    return require_arrival(report, folder.root, _FLY_AGAIN)


def arrived_journey(out_dir: Path) -> Journey | None:
    """That of the Go to which has arrived in this folder, if one has. Any other starts afresh."""
    with suppress(OSError):  # Claiming the folder names what is wrong with it.
        return Journey.load(out_dir) if is_flown(out_dir) else None
    return None


def _take_up_arrival(mission: Flying, flights: list[Summary]) -> None:
    if not flights:
        raise BadInput(
            f"{mission.folder.root} holds a Go to that arrived, but not its record. "
            "To fly it again, give a new folder as --out."
        )
    mission.console.say("This Go to has arrived. Making its results again, without flying.")
    flights[-1] = replace(flights[-1], ended=replace(flights[-1].ended, completed=True))


def _announce(job: GotoJob, mission: Flying, flights: Sequence[Summary]) -> None:
    if flights:
        mission.console.say(
            f"Flight {len(flights)} did not arrive. {flights[-1].ended.reason} "
            f"Flight {len(flights) + 1} starts again from the take-off point, with a new map."
        )
        mission.console.say(f"{WITHOUT_FLYING} {mission.folder.root}")
    for line in estimate_goto(job.plan, job.sensing).lines():
        mission.console.say(line)


def _next_flight(mission: Flying, flights: Sequence[Summary]) -> NextFlight:
    """Its map grows apart, so that a try that stays on the ground leaves the last flight's results whole."""
    map_dir = mission.folder.root / NEXT_MAP_DIR
    shutil.rmtree(map_dir, ignore_errors=True)
    first_picture = max((flight.next_picture for flight in flights), default=0)
    return NextFlight(map_dir, mission.clear_for_flight(len(flights) + 1), first_picture)
