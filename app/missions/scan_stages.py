"""Builds a scan's stages. Each import waits for its builder, so that a process loads only its own stage's libraries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from app.drones.interface import Link
from app.drones.tello import TELLO, TelloDriver
from app.geometry.scan_plan import ScanPlan
from app.messages import Caution, Message, Stage
from app.missions.back_ends import BackEnds, Choice, drone_camera, tracker_builder
from app.missions.map_maker import note_maker
from app.missions.scan_job import ScanJob
from app.runtime.routes import Node
from app.runtime.worker import StageBuilder


@dataclass(frozen=True)
class NextFlight:
    map_dir: Path
    record_dir: Path  # This flight's own.
    first_picture: int
    resumed: bool  # There is a map in metres for it to find itself in.
    site: dict[str, Any]  # For the record's header.


def scan_builders(job: ScanJob, flight: NextFlight, open_link: Callable[[], Link]) -> dict[Node, StageBuilder]:
    return {
        Node.TRACKER: partial(build_tracker, flight.map_dir, job.back_ends.tracker, flight.first_picture),
        Node.MAPPER: partial(_CautioningMapper, job.plan, job.back_ends),
        Node.PLANNER: partial(_build_planner, job),
        Node.RECORDER: partial(_build_recorder, flight),
        Node.PILOT: partial(_build_pilot, job, open_link, flight.resumed),
    }


def build_tracker(map_dir: Path, tracker: Choice, first_picture: int = 0) -> Stage:
    from app.slam.flight_tracker import FlightTracker

    note_maker(map_dir, tracker)
    return FlightTracker(map_dir, replace(TELLO, camera=drone_camera(tracker)), first_picture, tracker_builder(tracker))


class _CautioningMapper:
    """The mapper, with each of its depth method's warnings passed on once."""

    def __init__(self, plan: ScanPlan, back_ends: BackEnds) -> None:
        from app.missions.depth_method import DepthMethod
        from app.missions.mapper import Mapper

        self._depth = DepthMethod.for_flight(back_ends)
        self._mapper = Mapper(plan, self._depth.stereo)
        self._said: set[str] = set()

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        news = self._mapper.step(inbox, now_s)
        lines = [line for line in self._depth.warnings if line not in self._said]
        self._said.update(lines)
        return [*news, *map(Caution, lines)]


def _build_planner(job: ScanJob) -> Stage:
    from app.planning.policy import load_policy
    from app.planning.scan_planner import ScanPlanner

    return ScanPlanner(job.plan, load_policy(job.planner, job.planner_weights), job.pattern)


def _build_recorder(flight: NextFlight) -> Stage:
    from app.formats.record import Recorder

    return Recorder(flight.record_dir, flight.first_picture, flight.site)


def _build_pilot(job: ScanJob, open_link: Callable[[], Link], resumed: bool) -> Stage:
    from app.flight.pilot import Pilot

    return Pilot(TelloDriver(open_link()), job.plan, job.steps, resumed, manual=job.manual)
