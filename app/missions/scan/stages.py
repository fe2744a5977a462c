"""Builds a scan's stages. Each import waits for its builder, so that a process loads only its own stage's libraries."""

from functools import partial

from app.messages import Stage
from app.missions.flying.open_drones import Reached
from app.missions.flying.stages import CautioningMapper, NextFlight, build_sentry, build_tracker
from app.missions.scan.job import ScanJob
from app.runtime.live.worker import StageBuilder
from app.runtime.routes import Node


def scan_builders(job: ScanJob, flight: NextFlight, drone: Reached) -> dict[Node, StageBuilder]:
    return {
        Node.TRACKER: partial(
            build_tracker, flight.map_dir, job.back_ends.tracker, flight.first_picture, job.plan.aircraft
        ),
        Node.MAPPER: partial(_build_mapper, job),
        Node.PLANNER: partial(_build_planner, job),
        Node.SENTRY: partial(build_sentry, job.detector_weights, job.plan.aircraft),
        Node.RECORDER: partial(_build_recorder, flight),
        Node.PILOT: partial(_build_pilot, job, drone, flight.resumed),
    }


def _build_mapper(job: ScanJob) -> Stage:
    from app.missions.live_map.mapper import Mapper

    return CautioningMapper(partial(Mapper, job.plan), job.back_ends)


def _build_planner(job: ScanJob) -> Stage:
    from app.planning.orbit.policy import load_policy
    from app.planning.scan.planner import ScanPlanner

    return ScanPlanner(job.plan, load_policy(job.planner, job.planner_weights), job.pattern)


def _build_recorder(flight: NextFlight) -> Stage:
    from app.formats.record.flight_record import Recorder

    return Recorder(flight.record_dir, flight.first_picture, flight.site)


def _build_pilot(job: ScanJob, drone: Reached, resumed: bool) -> Stage:
    from app.flight.pilot import Pilot

    return Pilot(drone.open_driver(), job.plan, job.steps, resumed, manual=job.manual)
