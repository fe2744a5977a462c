"""MAVLink 2 bytes, and the commands that they carry."""

from typing import NamedTuple, TypeAlias

from pymavlink.dialects.v20 import ardupilotmega as mav

__all__ = ["AUTOPILOT", "CAMERA", "GIMBAL", "Command", "Message", "Wire", "mav"]

Message: TypeAlias = mav.MAVLink_message
AUTOPILOT, CAMERA, GIMBAL = mav.MAV_COMP_ID_AUTOPILOT1, mav.MAV_COMP_ID_CAMERA, mav.MAV_COMP_ID_GIMBAL
_LONGEST_TEXT = 50


class Command(NamedTuple):
    number: int
    params: tuple[float, ...]  # From 1 on, as the specification counts them. 5 and 6 may be degrees.
    sender: tuple[int, int]  # System and component.

    @classmethod
    def of(cls, message: Message) -> "Command":
        """From either of the two messages that carry one."""
        if message.get_type() == "COMMAND_INT":
            degrees = (float("nan") if value == 2**31 - 1 else value / 1e7 for value in (message.x, message.y))
            place = *degrees, message.z
        else:
            place = message.param5, message.param6, message.param7
        params = 0.0, message.param1, message.param2, message.param3, message.param4, *place
        return cls(message.command, params, (message.get_srcSystem(), message.get_srcComponent()))


class Wire:
    """One vehicle's end. Each component numbers its own messages."""

    def __init__(self, system: int) -> None:
        self.system = system
        self._voices = {component: mav.MAVLink(None, system, component) for component in (AUTOPILOT, CAMERA, GIMBAL)}
        self._ear = mav.MAVLink(None)
        self._ear.robust_parsing = True
        self.said: list[bytes] = []  # Since it was last emptied, as is the next.
        self.acks: list[bytes] = []

    def hear(self, data: bytes) -> list[Message]:
        """The sound messages that are for this vehicle, or for all."""
        heard = [message for message in self._ear.parse_buffer(data) or () if message.get_msgId() >= 0]
        return [message for message in heard if getattr(message, "target_system", 0) in (0, self.system)]

    def say(self, message: Message, component: int = AUTOPILOT) -> None:
        self.said.append(self._packed(message, component))

    def tell(self, text: str, severity: int = mav.MAV_SEVERITY_CRITICAL) -> None:
        self.say(mav.MAVLink_statustext_message(severity, text.encode()[:_LONGEST_TEXT]))

    def acknowledge(self, command: Command, result: int, component: int) -> None:
        ack = mav.MAVLink_command_ack_message(command.number, result, 0, 0, *command.sender)
        self.acks.append(self._packed(ack, component))

    def _packed(self, message: Message, component: int) -> bytes:
        voice = self._voices[component]
        data: bytes = message.pack(voice)
        voice.seq = (voice.seq + 1) % 256
        return data
