"""A whole simulated MAVLink multicopter: an autopilot, a gimbal and a camera."""

import math
from typing import NamedTuple

from app.drones.interface import Datagram
from app.sim.body.aircraft import SHARE_OF_COMMANDS_LOST, Aircraft
from app.sim.body.radio import ONE_WAY_S
from app.sim.mavlink.ardupilot import ArduPilot
from app.sim.mavlink.battery import Battery
from app.sim.mavlink.estimator import Estimator
from app.sim.mavlink.frame import CopterFrame
from app.sim.mavlink.gimbal import GIMBAL_COMMANDS, Gimbal, GimbalShutter
from app.sim.mavlink.px4 import Px4
from app.sim.mavlink.range_finder import RangeFinder
from app.sim.mavlink.reports import Reports, heartbeat
from app.sim.mavlink.streams import STREAM_COMMANDS, Streams
from app.sim.mavlink.wire import AUTOPILOT, CAMERA, GIMBAL, Command, Message, Wire, mav
from app.sim.options import Model, SimOptions
from app.sim.truth import Truth

_TICKS_PER_CHECK, _TICKS_PER_S = 5, 50
_SHARE_OF_ACKS_LOST = 0.25


class VideoAddress(NamedTuple):
    kind: int = mav.VIDEO_STREAM_TYPE_RTPUDP
    uri: str = "5600"  # For RTP, the port that it is sent to.


class SimulatedCopter(Aircraft):
    def __init__(self, truth: Truth, options: SimOptions) -> None:
        super().__init__(truth, options)
        unit, scene, faults, seed = truth.unit, truth.scene, self.faults, self._seed
        self._airframe = frame = CopterFrame(unit, scene, faults, seed)
        self._wire = Wire(system=truth.drone + 1)
        self._estimator = Estimator(frame, options, faults, truth.seed, seed)
        self._battery = Battery(frame, options.charge_pct, faults)
        stack = Px4 if options.model is Model.PX4 else ArduPilot
        self._autopilot = stack(
            frame, self._estimator, self._battery, self._wire, faults, truth, options.failsafe_lands
        )
        self._gimbal = Gimbal(self._estimator, faults)
        reports = Reports(self._autopilot, self._gimbal, RangeFinder(frame, scene, unit, faults, seed))
        self._streams = Streams(reports.by_id(), stack.KIND, self._wire, faults)
        self._shutter = GimbalShutter(frame, self._gimbal, unit, faults, options.fps, seed)
        self._shutter.start_stream()
        self.video_address = VideoAddress()
        self._note_place()

    def receive(self, now_s: float) -> list[Datagram]:
        """Acknowledgements and the rest travel apart, so that each has its own faults."""
        datagrams = self._radio.deliver(now_s, self._shutter.stream)
        return [each if each.channel == "video" else Datagram("mavlink", each.data, each.stamp_s) for each in datagrams]

    def _tick(self) -> None:
        now_s, wire = self._airframe.time_s, self._wire
        self._estimator.tick()
        for data in self._arrivals():
            for message in wire.hear(data):
                self._hear(message)
        if self._ticks % _TICKS_PER_CHECK == 0:
            self._battery.drain(self._autopilot.is_armed, _TICKS_PER_CHECK)
            self._autopilot.supervise()
        self._autopilot.tick()
        self._gimbal.tick()
        if shot := self._film(is_streaming=True):
            self._shots.append(shot)
        if self._ticks % _TICKS_PER_S == 1:
            self._each_second()
        self._streams.tick(now_s)
        for ack in wire.acks:
            if not self.faults.strikes("lost-reply", _SHARE_OF_ACKS_LOST):
                self._radio.post("reply", [ack], now_s + ONE_WAY_S)
        if wire.said:
            self._radio.post("state", [b"".join(wire.said)], now_s + ONE_WAY_S)
        wire.said, wire.acks = [], []

    def _each_second(self) -> None:
        """The payload's heartbeats come before the autopilot's, which catches a client that takes the first."""
        self._wire.say(heartbeat(mav.MAV_TYPE_CAMERA), CAMERA)
        if self._gimbal.is_fitted:
            self._wire.say(heartbeat(mav.MAV_TYPE_GIMBAL), GIMBAL)
        if self._estimator.has_fix:
            self.truth.fix_errors_m.append([self._airframe.time_s, *self._estimator.error_m])

    def _hear(self, message: Message) -> None:
        kind, target = message.get_type(), getattr(message, "target_component", 0)
        if kind in ("COMMAND_LONG", "COMMAND_INT"):
            if not self.faults.strikes("lost-command", SHARE_OF_COMMANDS_LOST):
                self._obey(Command.of(message), target)
        elif target not in (0, AUTOPILOT):
            return
        elif kind in ("SET_POSITION_TARGET_LOCAL_NED", "SET_POSITION_TARGET_GLOBAL_INT"):
            self._autopilot.hear_set_point(message)
        elif kind == "HEARTBEAT":
            self._autopilot.hear_heartbeat(message)
        elif kind == "SET_MODE":
            self._autopilot.ask_for_mode(message.base_mode, message.custom_mode)
        elif kind in ("PARAM_REQUEST_READ", "PARAM_REQUEST_LIST", "PARAM_SET"):
            self._autopilot.parameters.hear(message)

    def _obey(self, command: Command, target: int) -> None:
        """A component answers a command that is meant for all only if it is the autopilot, or can do it."""
        if target in (0, AUTOPILOT):
            number = command.number
            part = self._streams if number in STREAM_COMMANDS else self._gimbal if number in GIMBAL_COMMANDS else None
            self._wire.acknowledge(command, (part or self._autopilot).obey(command), AUTOPILOT)
        if target in (0, CAMERA) and _asks_for_video(command):
            self._wire.acknowledge(command, mav.MAV_RESULT_ACCEPTED, CAMERA)
            self._wire.say(self._video_information(), CAMERA)
        elif target == CAMERA or (target == GIMBAL and self._gimbal.is_fitted):
            self._wire.acknowledge(command, mav.MAV_RESULT_UNSUPPORTED, target)

    def _video_information(self) -> Message:
        unit, fps, (kind, uri) = self.truth.unit, self.options.fps, self.video_address
        camera, running = unit.camera, mav.VIDEO_STREAM_STATUS_FLAGS_RUNNING
        view_deg = round(2 * math.degrees(math.atan(camera.width / 2 / camera.fx)))
        picture = fps, camera.width, camera.height, 1000 * unit.kbps_at(fps), 0, view_deg
        return mav.MAVLink_video_stream_information_message(1, 1, kind, running, *picture, b"main", uri.encode())


def _asks_for_video(command: Command) -> bool:
    if command.number == mav.MAV_CMD_REQUEST_MESSAGE:
        return command.params[1] == mav.MAVLINK_MSG_ID_VIDEO_STREAM_INFORMATION
    return command.number == mav.MAV_CMD_REQUEST_VIDEO_STREAM_INFORMATION
