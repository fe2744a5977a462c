"""Builds a scan's stages. Each import waits for its builder, so that a process loads only its own stage's libraries."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from app.drones.interface import Link
from app.drones.tello import TELLO, TelloDriver
from app.geometry.scan_plan import ScanPlan
from app.messages import Stage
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
        Node.TRACKER: partial(build_tracker, flight.map_dir, flight.first_picture),
        Node.MAPPER: partial(_build_mapper, job.plan),
        Node.PLANNER: partial(_build_planner, job),
        Node.RECORDER: partial(_build_recorder, flight),
        Node.PILOT: partial(_build_pilot, job, open_link, flight.resumed),
    }


def build_tracker(map_dir: Path, first_picture: int = 0) -> Stage:
    from app.slam.flight_tracker import FlightTracker

    return FlightTracker(map_dir, TELLO, first_picture)


def _build_mapper(plan: ScanPlan) -> Stage:
    from app.missions.mapper import Mapper

    return Mapper(plan)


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
