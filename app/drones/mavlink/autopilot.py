"""One autopilot that has been found: what it says, and all that is asked of it that cannot move the drone."""

import math
from collections import deque

from pymavlink.dialects.v20 import common as mav

from app.drones.mavlink.commands import Command, Commands
from app.drones.mavlink.failsafes import PARAMETERS
from app.drones.mavlink.gimbal import Gimbal
from app.drones.mavlink.outfit import Outfit, camera_with_fov
from app.drones.mavlink.parameters import Parameters
from app.drones.mavlink.rates import Rates
from app.drones.mavlink.stacks import PX4, Stack
from app.drones.mavlink.transport.wire import Packet, Wire
from app.drones.mavlink.vehicle import Vehicle
from app.geometry.camera import Camera

LINK_LOST_S = 4.5  # Four heartbeats have been missed.
_MODE_KNOWN_S = 2.5
_CAMERAS = range(mav.MAV_COMP_ID_CAMERA, mav.MAV_COMP_ID_CAMERA6 + 1)
_FOV_DEG = range(10, 151)
_ASK_FOR_VIDEO_EVERY_S, _ASK_FOR_VIDEO_TIMES = 5.0, 3


class Autopilot:
    def __init__(self, wire: Wire, stack: Stack, outfit: Outfit, now_s: float) -> None:
        self.wire, self.stack, self.found_s = wire, stack, now_s
        self.commands = Commands(wire)
        self.vehicle = Vehicle(stack, outfit.endurance_s)
        self.parameters = Parameters(wire, PARAMETERS[stack], bytewise=stack is PX4)
        self.gimbal = Gimbal(self.commands)
        if outfit.tilt_down_rad is not None:
            self.gimbal.fitted = False
        self._rates = Rates(wire, self.commands)
        self._complaints: deque[tuple[float, str]] = deque(maxlen=20)
        self._camera_component: int | None = None
        self._video_due_s, self._video_asks = -math.inf, _ASK_FOR_VIDEO_TIMES
        self.camera: Camera | None = None  # By its own word.

    def is_lost(self, now_s: float) -> bool:
        return now_s - self.vehicle.beat_s > LINK_LOST_S

    def is_mode_known(self, now_s: float) -> bool:
        """If not, a pilot may have taken over unseen, and a change of mode could take the drone from them."""
        return now_s - self.vehicle.beat_s <= _MODE_KNOWN_S

    def complaints(self, since_s: float) -> str:
        """What it has said is wrong, as a clause to follow a cause."""
        said = list(dict.fromkeys(text for stamp_s, text in self._complaints if stamp_s >= since_s))[-3:]
        return f' (it says "{"; ".join(said)}")' if said else ""

    def hear(self, packet: Packet, stamp_s: float) -> None:
        """Takes the messages of its whole system, since a gimbal, a camera or a range finder may speak for itself."""
        kind, component = packet.get_type(), packet.get_srcComponent()
        if component == self.wire.target[1]:
            self._rates.count(kind)
        if kind == "COMMAND_ACK":
            self.commands.hear(packet, stamp_s)
        elif kind in ("GIMBAL_DEVICE_ATTITUDE_STATUS", "MOUNT_ORIENTATION"):
            self.gimbal.hear(packet, stamp_s)
        elif kind == "DISTANCE_SENSOR":
            self.vehicle.hear_range(packet, stamp_s)
        elif kind == "VIDEO_STREAM_INFORMATION":
            self._hear_stream(packet)
        elif component != self.wire.target[1]:
            if kind == "HEARTBEAT" and component in _CAMERAS and self._camera_component is None:
                self._camera_component, self._video_due_s = component, -math.inf
                self._video_asks = _ASK_FOR_VIDEO_TIMES
        elif kind == "PARAM_VALUE":
            self.parameters.hear(packet)
        elif kind == "STATUSTEXT":
            self._hear_text(packet, stamp_s)
        else:
            self.vehicle.hear(packet, stamp_s)

    def keep_informed(self, now_s: float) -> None:
        self._rates.keep_up(now_s)
        self.parameters.ask(now_s)
        if self._video_asks and now_s >= self._video_due_s:
            self._video_asks, self._video_due_s = self._video_asks - 1, now_s + _ASK_FOR_VIDEO_EVERY_S
            params = (mav.MAVLINK_MSG_ID_VIDEO_STREAM_INFORMATION,)
            command = Command("VIDEO_STREAM_INFORMATION", mav.MAV_CMD_REQUEST_MESSAGE, params, self._camera_component)
            self.commands.ask(command, now_s)

    def _hear_stream(self, packet: Packet) -> None:
        if not packet.flags & mav.VIDEO_STREAM_STATUS_FLAGS_THERMAL:
            self._video_asks = 0
            self.camera = self.camera or (camera_with_fov(packet.hfov) if packet.hfov in _FOV_DEG else None)

    def _hear_text(self, packet: Packet, stamp_s: float) -> None:
        text = "".join(filter(str.isprintable, packet.text))
        self.wire.note_reply(text.strip(), stamp_s)
        if packet.severity > mav.MAV_SEVERITY_WARNING and not text.lower().startswith(("prearm", "arm:", "arming d")):
            return
        if packet.chunk_seq and self._complaints:  # A long text comes in parts.
            text = self._complaints.pop()[1] + text
        self._complaints.append((stamp_s, text[:200]))
