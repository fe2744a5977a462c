"""Reads parameters by name. It never sets one."""

import math
import struct

from pymavlink.dialects.v20 import common as mav

from app.drones.mavlink.transport.wire import Packet, Wire

_AGAIN_S = 0.4
_TRIES = 6  # An autopilot is silent about a name that it lacks, so silence must be told from loss.
_TRIES_FOR_FIRST = 20
_INTEGER_FORMATS = {1: "<B", 2: "<b", 3: "<H", 4: "<h", 5: "<I", 6: "<i"}  # By MAV_PARAM_TYPE.


class Parameters:
    def __init__(self, wire: Wire, names: tuple[str, ...], bytewise: bool) -> None:
        """PX4 copies an integer's bytes into the float field, and ArduPilot converts it."""
        self._wire, self._names, self._bytewise = wire, names, bytewise
        self.values: dict[str, float] = {}
        self.is_read = False  # All have answered, or had their chance.
        self.read_again()

    def read_again(self) -> None:
        self._wanted, self._tries, self._due_s = list(self._names), 0, -math.inf

    def hear(self, packet: Packet) -> None:
        if packet.param_id in self._names and math.isfinite(value := self._value(packet)):
            self.values[packet.param_id] = value
            self._wanted = [name for name in self._wanted if name != packet.param_id]

    def ask(self, now_s: float) -> None:
        if now_s >= self._due_s and self._tries >= (_TRIES_FOR_FIRST if self._names[0] in self._wanted else _TRIES):
            self._wanted = []
        if not self._wanted:
            self.is_read = True
        elif now_s >= self._due_s:
            self._tries, self._due_s = self._tries + 1, now_s + _AGAIN_S
            for name in self._wanted:
                self._wire.send(mav.MAVLink_param_request_read_message(*self._wire.target, name.encode(), -1), now_s)

    def _value(self, packet: Packet) -> float:
        if packet.param_type not in _INTEGER_FORMATS:
            return float(packet.param_value)
        if self._bytewise:
            return int(
                struct.unpack_from(_INTEGER_FORMATS[packet.param_type], struct.pack("<f", packet.param_value))[0]
            )
        return round(float(packet.param_value), 0)
