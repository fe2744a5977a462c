"""Aims a gimbal by the gimbal protocol v2 or, failing that, by DO_MOUNT_CONTROL."""

import math
from enum import Enum, auto

from pymavlink.dialects.v20 import common as mav

from app.drones.mavlink.commands import Command, Commands, Exchange
from app.drones.mavlink.transport.wire import COMPONENT, SYSTEM, Packet

_CLAIM = Command("claim the gimbal", mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE, (SYSTEM, COMPONENT, -1, -1))
_LEVEL_WITH_HORIZON = mav.GIMBAL_MANAGER_FLAGS_ROLL_LOCK | mav.GIMBAL_MANAGER_FLAGS_PITCH_LOCK  # Yaw follows the nose.
_FINEST_RAD, _OFF_RAD = math.radians(0.5), math.radians(5)
_GAP_S, _RETRY_S = 0.2, 5.0
_FRESH_S = 1.5
_SLEW_RADPS = math.radians(45)  # Presumed of one that does not report its attitude.


class _Way(Enum):
    CLAIM = auto()
    MANAGER = auto()
    MOUNT = auto()


class Gimbal:
    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._way = _Way.CLAIM
        self._exchange: Exchange | None = None
        self._due_s = -math.inf
        self._wanted_rad = self._sent_rad = 0.0
        self._accepted: tuple[float, float, float] | None = None  # When, from and to what angle.
        self._reported_s, self._reported_rad = -math.inf, 0.0
        self.fitted: bool | None = None  # None until it is known.

    def aim(self, down_rad: float) -> None:
        if math.isfinite(down_rad):
            self._wanted_rad = min(max(down_rad, -math.pi / 2), math.pi / 2)

    def hear(self, packet: Packet, stamp_s: float) -> None:
        if packet.get_type() == "MOUNT_ORIENTATION":
            down_rad = -math.radians(packet.pitch)
        else:
            w, x, y, z = packet.q  # From the camera's axis, since Euler angles fail straight down.
            down_rad = math.atan2(2 * (x * z - w * y), math.hypot(w * w + x * x - y * y - z * z, 2 * (x * y + w * z)))
        if math.isfinite(down_rad):
            self._reported_s, self._reported_rad = stamp_s, down_rad

    def down_rad(self, now_s: float) -> float | None:
        if now_s - self._reported_s <= _FRESH_S:
            return self._reported_rad
        if self._accepted is None:
            return None
        since_s, from_rad, to_rad = self._accepted
        reach_rad = _SLEW_RADPS * max(now_s - since_s, 0.0)
        return from_rad + min(max(to_rad - from_rad, -reach_rad), reach_rad)

    def keep_aimed(self, now_s: float) -> None:
        if self._exchange:
            if self._exchange.ended_s is None:
                return
            self._judge(self._exchange, now_s)
            self._exchange = None
        if self.fitted is not False and now_s >= self._due_s and not self._is_aimed(now_s):
            self._sent_rad = self._wanted_rad
            self._exchange = self._commands.ask(self._command(), now_s)

    def _is_aimed(self, now_s: float) -> bool:
        """It may leave its aim by itself: if it restarts, or the remote control's knob is touched."""
        if self._accepted is None or abs(self._wanted_rad - self._accepted[2]) >= _FINEST_RAD:
            return False
        return now_s - self._accepted[0] < _RETRY_S or abs((self.down_rad(now_s) or 0.0) - self._wanted_rad) < _OFF_RAD

    def _judge(self, exchange: Exchange, now_s: float) -> None:
        if self._way is _Way.CLAIM:  # Some firmware takes the new aim, but knows no claim.
            self._way = _Way.MOUNT if exchange.result is None and not self.fitted else _Way.MANAGER
        elif exchange.accepted:
            self.fitted, self._due_s = True, exchange.began_s + _GAP_S
            self._accepted = now_s, self.down_rad(now_s) or 0.0, self._sent_rad
        elif self.fitted:  # Another station may have claimed it.
            self._way, self._due_s = _Way.CLAIM if self._way is _Way.MANAGER else self._way, now_s + _RETRY_S
        elif self._way is _Way.MANAGER:
            self._way = _Way.MOUNT
        else:
            self.fitted = False

    def _command(self) -> Command:
        pitch_deg = -math.degrees(self._sent_rad)
        name = f"camera {-pitch_deg:.0f}° down"
        if self._way is _Way.MANAGER:
            params = pitch_deg, 0, math.nan, math.nan, _LEVEL_WITH_HORIZON
            return Command(name, mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW, params)
        if self._way is _Way.MOUNT:
            mode = mav.MAV_MOUNT_MODE_MAVLINK_TARGETING
            return Command(name, mav.MAV_CMD_DO_MOUNT_CONTROL, (pitch_deg, 0, 0, 0, 0, 0, mode))
        return _CLAIM
