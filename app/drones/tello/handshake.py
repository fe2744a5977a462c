"""The handshake with a Tello, and the restart of its video. All these commands are safe to repeat."""

import math

from app.drones.tello.commands import Command, explain_refusal
from app.drones.tello.dialogue import Dialogue, Exchange
from app.drones.tello.range_finder import ASK_RANGE
from app.drones.urls import TelloAddress

_HANDSHAKE = ("command", "sdk?", "streamoff", "streamon")
_RESTART = ("command", "streamoff", "streamon")  # `command` too, in case the drone has rebooted.
_HANDSHAKE_TRIES = 5
_TELEMETRY_WAIT_S = 3.0
_FIRST_STALL_S, _LONGEST_STALL_S = 3.0, 24.0
_NEVER_ACTIVATED = "unactive"  # Asking again would not change it.
_OLDEST_SDK, _EXPANDABLE_SDK = 13, 30  # The latter also has `port`.
_USUAL_PORTS = TelloAddress.state_port, TelloAddress.video_port

NO_ANSWER = "The drone does not answer. Switch it on, join its Wi-Fi network (TELLO-...), and check its address."
FIXED_PORTS = (
    "This Tello sends only to UDP ports 8890 and 11111, so it cannot fly beside another that uses them. "
    "Update a Tello EDU to SDK 3.0 in its phone app, or fly it with no ports in its URL, as the first drone."
)


class Setup:
    def __init__(self, dialogue: Dialogue, ports: tuple[int, int] | None = None) -> None:
        self._dialogue, self._ports = dialogue, ports
        self._redirect: list[str] = []  # The `port` command, if this drone has it.
        self._script = list(_HANDSHAKE)
        self._exchange: Exchange | None = None
        self._tries = 0
        self._ended_s = math.inf
        self._video_s = -math.inf
        self._stall_s = _FIRST_STALL_S
        self.sdk_version = _OLDEST_SDK
        self.failure: str | None = None

    @property
    def has_wrong_ports(self) -> bool:
        """Unless something forwards them, as the simulator does, its streams cannot reach us."""
        return self._ports not in (None, _USUAL_PORTS) and not self._redirect

    def connect(self, now_s: float, *, has_telemetry: bool) -> bool:
        """Takes the handshake a step on. True when it is over; `failure` is set when it cannot be."""
        if self._exchange and self._has_ended(self._exchange, now_s):
            self._judge_handshake(self._exchange, now_s)
        if self._script and not self.failure:
            self._ask_next(now_s)
        elif not has_telemetry and now_s - self._ended_s > _TELEMETRY_WAIT_S:
            self.failure = self.failure or self._why_no_telemetry()
        return not self._script and has_telemetry

    def note_video(self, stamp_s: float) -> None:
        self._video_s, self._stall_s = stamp_s, _FIRST_STALL_S

    def keep_streaming(self, now_s: float) -> None:
        if not self._script and now_s - max(self._video_s, self._ended_s) > self._stall_s:
            self._script = [_RESTART[0], *self._redirect, *_RESTART[1:]]
            self._stall_s = min(2 * self._stall_s, _LONGEST_STALL_S)
        self.finish_restart(now_s)

    def finish_restart(self, now_s: float) -> bool:
        """Takes a restart a step on. True when none is under way, so that the drone is free for a manoeuvre."""
        if self._exchange and self._has_ended(self._exchange, now_s):
            self._move_on(now_s)
        if self._script:
            self._ask_next(now_s)
        return not self._script

    def _why_no_telemetry(self) -> str:
        state, video = self._ports or _USUAL_PORTS
        mend = f"Let UDP {state} and {video} in through the firewall."
        return FIXED_PORTS if self.has_wrong_ports else f"The drone answers but its telemetry does not arrive. {mend}"

    @staticmethod
    def _has_ended(exchange: Exchange, now_s: float) -> bool:
        return exchange.reply is not None or exchange.overdue(now_s)

    def _judge_handshake(self, exchange: Exchange, now_s: float) -> None:
        text, reply = exchange.command.text, exchange.reply
        if text == "sdk?" and reply and reply.isdigit() and len(reply) < 5:
            self.sdk_version = int(reply)
            if self.sdk_version >= _EXPANDABLE_SDK:  # Even for the usual ports: an earlier flight may have moved them.
                self._redirect = ["port {} {}".format(*self._ports)] if self._ports else []
                self._script[1:1] = [*self._redirect, "hardware?"]
        if text in self._redirect and exchange.refused:
            self._redirect = []
        if text == "hardware?" and reply == "RMTT":
            self._script.insert(1, ASK_RANGE)
        is_optional = text.endswith("?") or text.startswith(("streamoff", "port"))
        if exchange.accepted or (is_optional and (reply or self._tries > 1)):
            self._move_on(now_s)
        elif exchange.overdue(now_s):
            self._exchange = None
            if self._tries >= _HANDSHAKE_TRIES or reply == _NEVER_ACTIVATED:
                self.failure = explain_refusal(text, reply) if reply else NO_ANSWER

    def _move_on(self, now_s: float) -> None:
        del self._script[0]
        self._exchange, self._tries, self._ended_s = None, 0, now_s

    def _ask_next(self, now_s: float) -> None:
        if self._exchange is None:
            self._exchange = self._dialogue.ask(Command(self._script[0]), now_s)
            self._tries += 1
