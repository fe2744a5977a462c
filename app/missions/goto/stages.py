"""Builds a Go to's stages. Each import waits for its builder, so that a process loads only its own libraries."""

from functools import partial

from app.formats.mission.journey import JourneyRecorder
from app.geometry.goto_plan import Sensing
from app.messages import Stage
from app.missions.back_ends.choice import DEFAULTS
from app.missions.flying.open_drones import Reached
from app.missions.flying.stages import CautioningMapper, NextFlight, build_sentry, build_tracker
from app.missions.goto.job import GotoJob
from app.runtime.live.worker import StageBuilder
from app.runtime.routes import Node


def goto_builders(job: GotoJob, flight: NextFlight, drone: Reached) -> dict[Node, StageBuilder]:
    always: dict[Node, StageBuilder] = {
        Node.RECORDER: partial(JourneyRecorder, flight.record_dir, flight.first_picture, job.journey),
        Node.PILOT: partial(_build_pilot, job, drone),
    }
    if job.sensing is Sensing.RIG:
        return {Node.PLANNER: partial(_build_navigator, job), **always}
    return {
        Node.TRACKER: partial(
            build_tracker, flight.map_dir, DEFAULTS.tracker, flight.first_picture, job.plan.aircraft, travelling=True
        ),
        Node.MAPPER: partial(_build_mapper, job),
        Node.PLANNER: partial(_build_planner, job),
        Node.SENTRY: partial(build_sentry, job.detector_weights, job.plan.aircraft),
        **always,
    }


def _build_mapper(job: GotoJob) -> Stage:
    from app.missions.goto.mapper import GotoMapper

    return CautioningMapper(partial(GotoMapper, job.plan, depth_weights=job.depth_weights), DEFAULTS)


def _build_planner(job: GotoJob) -> Stage:
    from app.planning.goto.planner import GotoPlanner

    return GotoPlanner(job.plan, job.search)


def _build_navigator(job: GotoJob) -> Stage:
    from app.missions.goto.rig.navigator import RigNavigator

    return RigNavigator(job.plan, job.detector_weights, job.obstacle_weights)


def _build_pilot(job: GotoJob, drone: Reached) -> Stage:
    from app.flight.pilot import Pilot

    return Pilot(drone.open_driver(), job.plan)
