"""Flies one scan without video."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import shapely

from app.drones.interface import DroneState, Link
from app.drones.tello import TelloDriver
from app.flight.event_handler import StepMode
from app.flight.pilot import Pilot
from app.formats.record import Recorder
from app.geometry.scan_plan import ScanPlan
from app.messages import FlightEnded, Message, Stage
from app.planning.patterns import Pattern
from app.planning.policy import load_policy
from app.planning.scan_planner import ScanPlanner
from app.runtime.outcome import StageFailed
from app.runtime.routes import Node, receivers
from app.sim.options import SimOptions
from benchmarks.no_video.flown import Flight
from benchmarks.no_video.link import NumberedTello
from benchmarks.no_video.mapper import StandInMapper
from benchmarks.no_video.stereo import StandInStereo
from benchmarks.no_video.tracker import StandInTracker
from benchmarks.regions import drawn_region_m

FPS = 10
TICK_S = 0.05
_DELAY_S = {Node.TRACKER: 0.05, Node.MAPPER: 0.5, Node.PLANNER: 0.1}
_LONGEST_S = 900.0
_RESCUE_AFTER_S, _RESCUE_HANDSHAKE_S = 0.5, 1.0
_SETTLING_S = 60.0

Tamper = Callable[[list[Message], float], list[Message]]


class NeverLanded(Exception):
    def __init__(self, flight: Flight) -> None:
        super().__init__(f"The flight had not ended after {_LONGEST_S:.0f} s.")
        self.flight = flight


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
    region_m: shapely.Polygon | None = None,
    region_error: float = 1.0,
    record_dir: Path | None = None,
    earlier: Flight | None = None,
    link: Callable[[str, int, SimOptions], NumberedTello] = NumberedTello,
    **plan_fields: Any,
) -> Flight:
    """`planner` names a policy, or builds a whole planner stage. `tamper(inbox, now_s)` may drop, change or add to what
    reaches the pilot. `kill` gives the seconds after take-off at which stages die. After `earlier`, the battery is new.
    """
    options = options or SimOptions(fps=FPS)
    if earlier:
        options = replace(options, flight=earlier.tracker.flight + 1)
    tello = link(scene, seed, options)
    truth = tello.truth
    plan = earlier.plan if earlier else ScanPlan(region_m or drawn_region_m(truth.scene, region_error), **plan_fields)
    tracker = StandInTracker(tello, options.flight, earlier.tracker if earlier else None)
    stereo = earlier.stereo if earlier else StandInStereo(truth.scene, truth.camera)
    mapper = StandInMapper(plan, tracker, stereo, earlier.measurements if earlier else ())
    choices: dict[str, Any] = {"steps": steps} if steps else {}
    stages: dict[Node, Stage] = {
        Node.PILOT: Pilot(TelloDriver(tello), plan, resumed=earlier is not None, **choices),
        Node.TRACKER: tracker,
        Node.MAPPER: mapper,
        Node.PLANNER: ScanPlanner(plan, load_policy(planner), pattern) if isinstance(planner, str) else planner(plan),
    }
    if record_dir:
        stages[Node.RECORDER] = Recorder(record_dir)
    flight = Flight(truth, plan, [], tracker, stereo, mapper.measurements, earlier)
    _Run(flight, tello, stages, tamper, dict(kill or {})).to_the_ground()
    return flight


class _Run:
    """The stepped runner's routes and delays on a coarser clock. A stage's exception is not caught."""

    def __init__(
        self, flight: Flight, link: Link, stages: dict[Node, Stage], tamper: Tamper | None, kill: dict[Node, float]
    ) -> None:
        self._flight, self._link, self._stages, self._tamper, self._kill = flight, link, stages, tamper, kill
        self._post: defaultdict[tuple[int, Node], list[Message]] = defaultdict(list)
        self._receivers: dict[tuple[Node, type], list[Node]] = {}
        self._tick = 0
        self._ended = False

    def to_the_ground(self) -> None:
        while not self._ended:
            if self._now_s > _LONGEST_S:
                raise NeverLanded(self._flight)
            self._kill_what_is_due()
            for node, stage in self._stages.items():
                inbox = self._post.pop((self._tick, node), [])
                if node is Node.PILOT and self._tamper:
                    inbox = self._tamper(inbox, self._now_s)
                for message in stage.step(inbox, self._now_s):
                    self._send(node, message)
            self._tick += 1
        truth, until_s = self._flight.truth, self._now_s + _SETTLING_S
        while truth.takeoff_s and truth.landed_s is None and self._now_s < until_s:
            self._tick += 10
            self._link.receive(self._now_s)

    @property
    def _now_s(self) -> float:
        return self._tick * TICK_S

    def _send(self, sender: Node, message: Message) -> None:
        self._flight.timed.append((self._now_s, message))
        self._ended |= isinstance(message, FlightEnded)
        route = sender, type(message)
        if route not in self._receivers:
            self._receivers[route] = receivers(sender, message)
        # The pilot steps first, so the others hear it within the tick.
        due = self._tick + round(_DELAY_S.get(sender, 0.0) / TICK_S)
        for receiver in self._receivers[route]:
            if receiver in self._stages:
                self._post[due, receiver].append(message)

    def _kill_what_is_due(self) -> None:
        takeoff_s = self._flight.truth.takeoff_s
        for node, after_s in list(self._kill.items()):
            if takeoff_s is not None and self._now_s >= takeoff_s + after_s:
                del self._kill[node]
                self._stages.pop(node, None)
                failure = StageFailed(node, "it was killed")
                self._flight.timed.append((self._now_s, failure))
                for order in failure.orders:
                    self._send(Node.OPERATOR, order)
                if node is Node.PILOT:
                    self._rescue(failure)

    def _rescue(self, failure: StageFailed) -> None:
        """As the supervisor does."""
        self._tick += round(_RESCUE_AFTER_S / TICK_S)
        self._link.receive(self._now_s)
        drone = TelloDriver(self._link)
        self._poll_while(drone, DroneState.CONNECTING, self._now_s + _RESCUE_HANDSHAKE_S)
        drone.land(self._now_s)
        self._poll_while(drone, DroneState.LANDING, _LONGEST_S)
        self._flight.timed.append((self._now_s, FlightEnded(self._now_s, True, False, failure.line)))
        self._ended = True

    def _poll_while(self, drone: TelloDriver, state: DroneState, until_s: float) -> None:
        while drone.state is state and self._now_s < until_s:
            drone.poll(self._now_s)
            self._tick += 1
