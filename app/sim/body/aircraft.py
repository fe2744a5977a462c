"""What every simulated drone is, with no socket, clock or renderer: datagrams and time in, datagrams and shots out."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from app.drones.interface import Datagram
from app.sim.body.airframe import Airframe, Phase
from app.sim.body.motion import TICK_S
from app.sim.body.radio import ONE_WAY_S, Radio
from app.sim.body.shutter import Shutter
from app.sim.faults.schedule import Schedule
from app.sim.faults.traffic import OtherDrones
from app.sim.faults.walker import Walker
from app.sim.options import SimOptions
from app.sim.shot import Shot, Stride
from app.sim.truth import Truth
from app.sim.unit import drone_seed, flight_seed

_TICKS_PER_PLACE = 5
_LONG_VIDEO_LAG_S = 1.0
SHARE_OF_COMMANDS_LOST = 0.25


class Aircraft(ABC):
    """Times count from power-on."""

    _airframe: Airframe
    _shutter: Shutter

    def __init__(self, truth: Truth, options: SimOptions) -> None:
        self.truth, self.options = truth, options
        self._seed = flight_seed(drone_seed(truth.seed, truth.drone), options.flight)
        self.faults = Schedule(options.faults, self._seed)
        self._radio = Radio(self.faults, truth.pictures, whole_pictures=options.speaks_mavlink)
        self._others = OtherDrones(options.faults, truth.scene, self._seed, sees_all_round=options.rig)
        self._walker: Walker | None = None
        self._uplink: deque[tuple[float, bytes]] = deque()
        self._ticks = 0
        self._shots: list[Shot] = []

    @property
    def next_event_s(self) -> float:
        return min(self._airframe.time_s + TICK_S, self._radio.next_due_s)

    def send(self, data: bytes, now_s: float) -> None:
        self._uplink.append((now_s + ONE_WAY_S, data))

    def advance(self, now_s: float) -> None:
        """Flies on until now."""
        while self._airframe.time_s + TICK_S <= now_s:
            self._ticks += 1
            self._airframe.tick()
            self.faults.now_s = self._airframe.time_s
            self._move_others()
            self._tick()
            self._note_place()

    def take_shots(self) -> list[Shot]:
        """Each is to be drawn and handed to `transmit`, or dropped."""
        shots, self._shots = self._shots, []
        return shots

    def transmit(self, shot: Shot, units: list[bytes], drawn_s: float = 0.0) -> None:
        """Queues a picture's NAL units. They leave when the video's lag is over, or when drawn if that is later."""
        is_long = self.faults.age_s("video-latency", shot.time_s) is not None
        due_s = shot.time_s + (_LONG_VIDEO_LAG_S if is_long else self.truth.unit.video_lag_s)
        self._radio.post("video", units, max(due_s, drawn_s), shot)

    @abstractmethod
    def receive(self, now_s: float) -> list[Datagram]: ...

    @abstractmethod
    def _tick(self) -> None:
        """Its own part of a tick, after the airframe has moved."""

    def _arrivals(self) -> Iterator[bytes]:
        """What has come up the link by now."""
        while self._uplink and self._uplink[0][0] <= self._airframe.time_s:
            data = self._uplink.popleft()[1]
            if "link-outage" not in self.faults and "deaf" not in self.faults:
                yield data

    def _film(self, is_streaming: bool) -> Shot | None:
        person = self._walk()
        shot = self._shutter.tick(person) if is_streaming else None
        return shot and replace(shot, others=self._others.now, drone=self.truth.drone)

    def _move_others(self) -> None:
        truth, airframe = self.truth, self._airframe
        if truth.takeoff_s is not None:
            position_m = airframe.level.place.real, airframe.level.place.imag, airframe.up.place
            self._others.tick(airframe.time_s - truth.takeoff_s, position_m, airframe.yaw.place)
            truth.traffic_gap_m = self._others.least_gap_m

    def _walk(self) -> Stride | None:
        if "person" not in self.faults:
            self._walker = None
            return None
        self._walker = self._walker or Walker(self.truth.scene, self._airframe.level.place)
        return self._walker.step(self._airframe.level.place)

    def _note_place(self) -> None:
        truth, airframe = self.truth, self._airframe
        if self._ticks % _TICKS_PER_PLACE == 0:
            level_m = airframe.level.place
            truth.track.append([airframe.time_s, level_m.real, level_m.imag, airframe.up.place, airframe.yaw.place])
        truth.motors_cut, truth.struck_ground = airframe.was_dropped, airframe.struck_ground
        if airframe.phase is not Phase.GROUNDED:
            truth.landed_s = None
            if truth.takeoff_s is None:
                truth.takeoff_s = airframe.time_s
                self.faults.note_lift_off()
        elif truth.takeoff_s is not None:
            truth.landed_s = truth.landed_s or airframe.time_s
