"""Flies a fleet stepped and without video, under any coordinator and any operator."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np

from app.drones.kinds import TELLO_KIND, mavlink_kind
from app.drones.simulated import SIMULATED_ORIGIN
from app.flight.fleet.berths import Berth, assign_berths
from app.flight.fleet.low_member import own_plan
from app.geometry.geodesy import Takeoff
from app.geometry.pose import Pose, Similarity
from app.geometry.survey_plan import SurveyPlan
from app.messages import FlightEnded, FromDrone, MapSaved, MemberStatus, Message, OperatorInput, Stage
from app.missions.fleet.route_planner import RoutePlanner
from app.missions.fleet.stages import build_gps_pilot, build_low_pilot, pads_of
from app.missions.flying.open_drones import Reach
from app.runtime.outcome import Outcome
from app.runtime.routes import Node, Seat
from app.sim.links.stepped import stepped_fleet
from app.sim.options import SimOptions
from app.sim.truth import Truth
from benchmarks.no_video.mapper import StandInMapper
from benchmarks.no_video.stereo import StandInStereo
from benchmarks.no_video.tracker import StandInTracker

Script = Callable[[Mapping[int, MemberStatus]], Sequence[OperatorInput]]  # The operator, given each drone's last word.


@dataclass
class FleetFlight:
    """It is also the flight's operator."""

    script: Script
    truths: list[Truth]
    berths: tuple[Berth, ...] = ()
    outcome: Outcome = field(default_factory=Outcome)
    said: list[Message] = field(default_factory=list)
    statuses: dict[int, MemberStatus] = field(default_factory=dict)

    def take_orders(self) -> Sequence[OperatorInput]:
        return self.script(self.statuses)

    def show(self, message: Message) -> None:
        self.said.append(message)
        if isinstance(message, FromDrone) and isinstance(message.message, MemberStatus):
            self.statuses[message.drone] = message.message

    def heard(self, drone: int, kind: type[Message]) -> list:
        mine = (each.message for each in self.said if isinstance(each, FromDrone) and each.drone == drone)
        return [message for message in mine if isinstance(message, kind)]

    @property
    def gap_m(self) -> float:
        return min(truth.fleet_gap_m or np.inf for truth in self.truths)

    def off_pad_m(self, drone: int) -> float:
        truth = self.truths[drone - 1]
        return float(np.linalg.norm(truth.path_m[-1, :2] - truth.pad_m))


@dataclass
class Mortal:
    """A stage that dies so long after a drone's take-off."""

    stage: Stage
    truth: Truth
    after_s: float

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        if self.truth.takeoff_s is not None and now_s > self.truth.takeoff_s + self.after_s:
            raise RuntimeError("it was killed")
        return self.stage.step(inbox, now_s)


def fly_fleet(
    scene: str,
    seed: int,
    fleet: Sequence[SimOptions],
    plan: SurveyPlan,
    coordinator: Callable[[Sequence[Berth]], Stage],
    script: Script = lambda _: (),
    deaths_s: Mapping[Seat, float] | None = None,
) -> FleetFlight:
    """The survey's frame is the scene's. A Tello gets the stand-ins for its tracker and its stereo."""
    links = stepped_fleet(scene, seed, fleet, video=False)
    flight = FleetFlight(script, [link.truth for link in links])
    kinds = [mavlink_kind() if options.speaks_mavlink else TELLO_KIND for options in fleet]
    with ExitStack() as until_down:
        reach = Reach(dict(enumerate(zip(links, kinds, strict=True), start=1)), until_down)
        drones, takeoffs = list(reach.drones.values()), [_takeoff(each) for each in flight.truths if not each.mavlink]
        berths = flight.berths = assign_berths(plan, pads_of(drones, SIMULATED_ORIGIN, takeoffs))
        stages = {Seat(Node.COORDINATOR): coordinator(berths)}
        for berth, drone, truth in zip(berths, drones, flight.truths, strict=True):
            if truth.mavlink:
                own = {Node.PILOT: build_gps_pilot(plan, SIMULATED_ORIGIN, berths, drone)}
            else:
                own = {Node.PILOT: build_low_pilot(plan, berths, drone), **_low_stages(plan, berth, truth)}
            stages |= {Seat(node, berth.drone): stage for node, stage in own.items()}
        for seat, after_s in (deaths_s or {}).items():
            stages[seat] = Mortal(stages[seat], flight.truths[(seat.drone or 1) - 1], after_s)
        flight.outcome = reach.run_stepped(stages, flight)
    return flight


def _takeoff(truth: Truth) -> Takeoff:
    longitude_deg, latitude_deg = SIMULATED_ORIGIN.to_earth(np.array([truth.pad_m]))[0].tolist()
    return Takeoff(longitude_deg, latitude_deg, SIMULATED_ORIGIN.heading_deg - float(np.degrees(truth.pad_yaw_rad)))


class _PadTracker(StandInTracker):
    """In the frame of its own pad. It has no map to save."""

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        saved = [MapSaved(None) for message in inbox if isinstance(message, FlightEnded)]
        return [*super().step(inbox, now_s), *saved]

    def _misfit(self, scale_error: float) -> Similarity:
        true_from_pad = Pose.from_turn((0, 0, self._truth.pad_yaw_rad), (*self._truth.pad_m, 0))
        return (
            super()._misfit(scale_error) @ Similarity(1.0, true_from_pad.rotation, true_from_pad.translation).inverse()
        )


def _low_stages(plan: SurveyPlan, berth: Berth, truth: Truth) -> dict[Node, Stage]:
    low_plan, tracker = own_plan(plan, berth), _PadTracker(truth)
    mapper = StandInMapper(low_plan, tracker, StandInStereo(truth.scene, truth.camera))
    return {Node.TRACKER: tracker, Node.MAPPER: mapper, Node.PLANNER: RoutePlanner(low_plan)}
