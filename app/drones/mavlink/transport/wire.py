"""MAVLink messages to and from a `Link`, with a log of those that a person would want to read."""

from typing import Any

from pymavlink.dialects.v20 import common as mav

from app.drones.interface import Link
from app.messages import CommandLogged, Message

SYSTEM, COMPONENT = 255, mav.MAV_COMP_ID_MISSIONPLANNER
Packet = Any  # One of pymavlink's messages. Its fields depend on its type.


class Parser:
    """Takes MAVLink 1 and 2, cut anywhere, and passes over damage."""

    def __init__(self) -> None:
        self._codec = mav.MAVLink(None)
        self._codec.robust_parsing = True

    def parse(self, data: bytes) -> list[Packet]:
        return [packet for packet in self._codec.parse_buffer(data) or () if packet.get_msgId() >= 0]


def is_vehicle(packet: Packet) -> bool:
    """Gimbals, cameras and other stations have heartbeats too, and some of them claim an autopilot."""
    others = (mav.MAV_TYPE_GCS, mav.MAV_TYPE_GIMBAL, mav.MAV_TYPE_CAMERA, mav.MAV_TYPE_ONBOARD_CONTROLLER)
    return (
        packet.get_type() == "HEARTBEAT" and packet.autopilot != mav.MAV_AUTOPILOT_INVALID and packet.type not in others
    )


class Wire:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._codec = mav.MAVLink(None, SYSTEM, COMPONENT)
        self._log: list[Message] = []
        self.target = 0, 0  # The autopilot's system and component.

    def send(self, packet: Packet, now_s: float) -> None:
        self._link.send(bytes(packet.pack(self._codec)), now_s)
        self._codec.seq = (self._codec.seq + 1) % 256

    def note_sent(self, text: str, now_s: float) -> None:
        self._log.append(CommandLogged(now_s, "sent", text))

    def note_reply(self, text: str, stamp_s: float) -> None:
        self._log.append(CommandLogged(stamp_s, "reply", text))

    def take_log(self) -> list[Message]:
        log, self._log = self._log, []
        return log
