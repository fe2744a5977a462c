"""Flies one Go to without video."""

from typing import Any

from app.flight.pilot import Pilot
from app.geometry.goto_plan import GotoPlan
from app.messages import Stage, Vector3
from app.missions.flying.aircraft import aircraft_of
from app.planning.goto.planner import GotoPlanner
from app.planning.grid import Search
from app.runtime.routes import Node
from app.sim.links.unrendered import UnrenderedTello
from app.sim.options import SimOptions
from benchmarks.no_video.flight import FPS, TICK_S, kind_for
from benchmarks.no_video.flown import Flight
from benchmarks.no_video.mapper import StandInMapper
from benchmarks.no_video.stereo import StandInStereo
from benchmarks.no_video.tracker import StandInTracker
from benchmarks.stepping import Stepper, Tamper


def fly_to(
    scene: str,
    seed: int,
    goal_m: Vector3 | None = None,
    *,
    search: Search = Search.ASTAR,
    options: SimOptions | None = None,
    tamper: Tamper | None = None,
    **plan_fields: Any,
) -> Flight:
    """With no goal, to the scene's own."""
    options = options or SimOptions(fps=FPS)
    tello, kind = UnrenderedTello(scene, seed, options), kind_for(options)
    truth = tello.truth
    plan = GotoPlan(goal_m or truth.scene.goals_m[0], aircraft=aircraft_of(kind.capabilities), **plan_fields)
    tracker, stereo = StandInTracker(truth), StandInStereo(truth.scene, truth.camera)
    mapper = StandInMapper(plan, tracker, stereo)
    stages: dict[Node, Stage] = {
        Node.PILOT: Pilot(kind.driver(tello), plan),
        Node.TRACKER: tracker,
        Node.MAPPER: mapper,
        Node.PLANNER: GotoPlanner(plan, search),
    }
    timed = Stepper(tello, truth, stages, TICK_S, tamper).run()
    return Flight(truth, plan, timed, tracker, stereo, mapper.measurements)
