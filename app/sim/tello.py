"""A whole simulated Tello, with no socket, clock or renderer: datagrams and the time in, datagrams and shots out."""

from collections import deque
from dataclasses import replace

from app.drones.interface import Datagram
from app.sim.airframe import Airframe, Phase
from app.sim.firmware import Firmware
from app.sim.instruments import Instruments
from app.sim.motion import TICK_S
from app.sim.options import Model, SimOptions
from app.sim.payload import READINGS_PER_S, Payload
from app.sim.radio import ONE_WAY_S, Radio
from app.sim.replies import Replies
from app.sim.schedule import Schedule
from app.sim.shot import Shot, Stride
from app.sim.shutter import Shutter
from app.sim.traffic import OtherDrones
from app.sim.truth import Truth
from app.sim.unit import flight_seed
from app.sim.walker import Walker

_TICKS_PER_STATE = 5
_LONG_VIDEO_LAG_S = 1.0
_SHARE_OF_COMMANDS_LOST = 0.25


class SimulatedTello:
    """Times count from power-on."""

    def __init__(self, scene: str, seed: int, options: SimOptions) -> None:
        options = replace(options, model=Model.EDU, fps=READINGS_PER_S) if options.rig else options
        self.truth = Truth(scene, seed, faults=tuple(options.faults), flight=options.flight, rig=options.rig)
        self.options, self._unit = options, self.truth.unit
        seed = flight_seed(seed, options.flight)
        faults = self.faults = Schedule(options.faults, seed)
        self._airframe = Airframe(self._unit, self.truth.scene, faults, seed)
        self._instruments = Instruments(self._airframe, self._unit, self.truth.scene, options, faults, seed)
        self.firmware = Firmware(self._airframe, self._instruments, options, faults)
        self._shutter = Shutter(self._airframe, self._unit, faults, options.fps, seed)
        self._payload = Payload(self._airframe, self.truth.scene, faults, seed) if options.rig else None
        self._replies, self._radio = Replies(faults), Radio(faults, self.truth.pictures)
        self._others = OtherDrones(options.faults, self.truth.scene, seed, sees_all_round=options.rig)
        self._walker: Walker | None = None
        self._commands: deque[tuple[float, bytes]] = deque()
        self._ticks = 0
        self._shots: list[Shot] = []
        self._note_place()

    @property
    def next_event_s(self) -> float:
        return min(self._airframe.time_s + TICK_S, self._radio.next_due_s)

    def send(self, data: bytes, now_s: float) -> None:
        self._commands.append((now_s + ONE_WAY_S, data))

    def advance(self, now_s: float) -> list[Shot]:
        """Flies on until now. Each shot is to be drawn and handed to `transmit`, or dropped."""
        while self._airframe.time_s + TICK_S <= now_s:
            self._tick()
        shots, self._shots = self._shots, []
        return shots

    def transmit(self, shot: Shot, units: list[bytes], drawn_s: float = 0.0) -> None:
        """Queues a picture's NAL units. They leave when the video's lag is over, or when drawn if that is later."""
        is_long = self.faults.age_s("video-latency", shot.time_s) is not None
        due_s = shot.time_s + (_LONG_VIDEO_LAG_S if is_long else self._unit.video_lag_s)
        self._radio.post("video", units, max(due_s, drawn_s), shot)

    def receive(self, now_s: float) -> list[Datagram]:
        return self._radio.deliver(now_s, self._shutter.stream if self.firmware.streaming else None)

    def _tick(self) -> None:
        self._ticks += 1
        self._airframe.tick()
        self.faults.now_s = self._airframe.time_s
        self._move_others()
        if self._instruments.switched_off:
            self._airframe.cut_motors()
            self._commands.clear()
        else:
            self._instruments.tick()
            person = self._walk()
            if self.firmware.streaming and (shot := self._shutter.tick(person)):
                shot = replace(shot, others=self._others.now)
                self._shots.append(self._payload.complete(shot) if self._payload else shot)
            self._run_firmware()
        self._note_place()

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

    def _run_firmware(self) -> None:
        now_s, ended = self._airframe.time_s, self.firmware.tick()
        replies = [] if ended is None else self._replies.after_motion(ended)
        while self._commands and self._commands[0][0] <= now_s:
            replies += self._obey(self._commands.popleft()[1].decode("ascii", "replace"))
        if self.firmware.in_sdk_mode:
            replies += self._replies.out_of_turn()
        for reply in replies:
            self._radio.post("reply", [reply], now_s + ONE_WAY_S)
        if self.firmware.in_sdk_mode and self._ticks % _TICKS_PER_STATE == 0:
            self._radio.post("state", [self._instruments.state_line().encode()], now_s + ONE_WAY_S)

    def _obey(self, command: str) -> list[bytes]:
        faults, was_streaming = self.faults, self.firmware.streaming
        if "link-outage" in faults or "deaf" in faults or faults.strikes("lost-command", _SHARE_OF_COMMANDS_LOST):
            return []
        reply = self.firmware.hear(command)
        if self.firmware.streaming and not was_streaming:
            self._shutter.start_stream()
        return self._replies.at_once(command, reply) if self.firmware.in_sdk_mode or reply else []

    def _note_place(self) -> None:
        truth, airframe = self.truth, self._airframe
        if self._ticks % _TICKS_PER_STATE == 0:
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
