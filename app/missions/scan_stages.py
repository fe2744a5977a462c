"""Builds a scan's stages. Each import waits for its builder, so that a process loads only its own stage's libraries."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from app.drones.interface import Link
from app.drones.tello import TELLO, TelloDriver
from app.geometry.scan_plan import ScanPlan
from app.messages import Stage
from app.missions.scan_job import ScanJob
from app.runtime.routes import Node
from app.runtime.worker import StageBuilder


def scan_builders(
    job: ScanJob, map_dir: Path, record_dir: Path, open_link: Callable[[], Link]
) -> dict[Node, StageBuilder]:
    return {
        Node.TRACKER: partial(build_tracker, map_dir),
        Node.MAPPER: partial(_build_mapper, job.plan),
        Node.PLANNER: partial(_build_planner, job),
        Node.RECORDER: partial(_build_recorder, record_dir),
        Node.PILOT: partial(_build_pilot, job, open_link),
    }


def build_tracker(map_dir: Path) -> Stage:
    from app.slam.flight_tracker import FlightTracker

    return FlightTracker(map_dir, TELLO)


def _build_mapper(plan: ScanPlan) -> Stage:
    from app.missions.mapper import Mapper

    return Mapper(plan)


def _build_planner(job: ScanJob) -> Stage:
    from app.planning.policy import load_policy
    from app.planning.scan_planner import ScanPlanner

    return ScanPlanner(job.plan, load_policy(job.planner, job.planner_weights))


def _build_recorder(record_dir: Path) -> Stage:
    from app.formats.record import Recorder

    return Recorder(record_dir)


def _build_pilot(job: ScanJob, open_link: Callable[[], Link]) -> Stage:
    from app.flight.pilot import Pilot

    return Pilot(TelloDriver(open_link()), job.plan, job.steps)
