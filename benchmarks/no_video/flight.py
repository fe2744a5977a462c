"""Flies one scan without video."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import shapely

from app.drones.kinds import TELLO_KIND, DroneKind, mavlink_kind
from app.flight.pilot import Pilot
from app.flight.steering.event_handler import StepMode
from app.formats.record.flight_record import Recorder
from app.geometry.scan_plan import ScanPlan
from app.messages import Stage
from app.missions.flying.aircraft import aircraft_of, default_ceiling_m
from app.planning.orbit.policy import load_policy
from app.planning.scan.patterns import Pattern
from app.planning.scan.planner import ScanPlanner
from app.runtime.routes import Node
from app.sim.links.unrendered import UnrenderedTello
from app.sim.options import SimOptions
from benchmarks.no_video.flown import Flight
from benchmarks.no_video.mapper import StandInMapper
from benchmarks.no_video.stereo import StandInStereo
from benchmarks.no_video.tracker import StandInTracker
from benchmarks.regions import drawn_region_m
from benchmarks.stepping import Stepper, Tamper

FPS = 10
TICK_S = 0.05


def kind_for(options: SimOptions) -> DroneKind:
    return mavlink_kind() if options.speaks_mavlink else TELLO_KIND


def fly(
    scene: str = "shed",
    seed: int = 0,
    *,
    pattern: Pattern = Pattern.ADAPTIVE,
    planner: str | Callable[[ScanPlan], Stage] = "ddqn",
    steps: StepMode | None = None,
    options: SimOptions | None = None,
    tamper: Tamper | None = None,
    kill: Mapping[Node, float] | None = None,
    disk_full_s: float | None = None,
    region_m: shapely.Polygon | None = None,
    region_error: float = 1.0,
    record_dir: Path | None = None,
    earlier: Flight | None = None,
    link: Callable[[str, int, SimOptions], UnrenderedTello] = UnrenderedTello,
    **plan_fields: Any,
) -> Flight:
    """`planner` names a policy, or builds a whole planner stage. `tamper(inbox, now_s)` may drop, change or add to what
    reaches the pilot. `kill` gives the seconds after take-off at which stages die. After `earlier`, the battery is new.
    """
    options = options or SimOptions(fps=FPS)
    if earlier:
        options = replace(options, flight=earlier.truth.flight + 1)
    tello = link(scene, seed, options)
    truth = tello.truth
    kind = kind_for(options)
    if (aircraft := aircraft_of(kind.capabilities)).gps:
        usual = {"standoff_m": aircraft.default_standoff_m, "ceiling_m": default_ceiling_m(aircraft)}
        plan_fields = usual | {"aircraft": aircraft} | plan_fields
    plan = earlier.plan if earlier else ScanPlan(region_m or drawn_region_m(truth.scene, region_error), **plan_fields)
    tracker = StandInTracker(truth, earlier.tracker if earlier else None)
    stereo = earlier.stereo if earlier else StandInStereo(truth.scene, truth.camera)
    mapper = StandInMapper(plan, tracker, stereo, earlier.measurements if earlier else ())
    choices: dict[str, Any] = {"steps": steps} if steps else {}
    stages: dict[Node, Stage] = {
        Node.PILOT: Pilot(kind.driver(tello), plan, resumed=earlier is not None, **choices),
        Node.TRACKER: tracker,
        Node.MAPPER: mapper,
        Node.PLANNER: ScanPlanner(plan, load_policy(planner), pattern) if isinstance(planner, str) else planner(plan),
    }
    if record_dir:
        stages[Node.RECORDER] = Recorder(record_dir)
    timed = Stepper(tello, truth, stages, TICK_S, tamper, kill, disk_full_s).run()
    return Flight(truth, plan, timed, tracker, stereo, mapper.measurements, earlier)
