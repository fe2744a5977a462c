"""What becomes of the firmware's replies when a fault loses, holds back, falsifies or adds to them."""

from app.sim.faults.schedule import Schedule
from app.sim.tello.instruments import NO_FORWARD_RANGE_MM

_UNANSWERED = "rc", "emergency"
_APP_PACKET = bytes.fromhex("cc5800") + bytes(range(0x7C, 0x84))
_SHARE_SPOILT = 0.25
_SLOW_OK_S = 7.0
_INTO_NEXT_COMMAND_S, _LATEST_S = 0.3, 10.0
_FORCED_STOP_EVERY_S = 7.0


class Replies:
    """Each method gives the datagrams to send now."""

    def __init__(self, faults: Schedule) -> None:
        self._faults = faults
        self._last_answers: dict[str, str] = {}
        self._flying = ""  # The command whose reply is owed.
        self._slow: list[float] = []  # When each `ok` that is held back will be sent.
        self._late: list[float] = []
        self._next_stray_s = 0.0

    def at_once(self, command: str, reply: str | None) -> list[bytes]:
        faults, verb, is_query = self._faults, command.partition(" ")[0], command.endswith("?")
        if verb in _UNANSWERED:
            return [] if reply is None else [reply.encode("ascii", "replace")]
        if reply is None:
            self._flying = verb
        if not is_query:
            self._late = [min(due_s, faults.now_s + _INTO_NEXT_COMMAND_S) for due_s in self._late]
        if "replies-stuck" in faults:
            reply = self._last_answers.setdefault(command, reply) if is_query and reply else "ok"
        elif reply is None:
            return []
        elif "replies-wrong" in faults:
            reply = _untrue(reply) if is_query else "ok"
        elif is_query:
            self._last_answers[command] = reply
        if command == "command" and faults.strikes("binary-reply", 0.0):
            return [_APP_PACKET]
        stray = [b"unknown command: keepalive"] if verb == "EXT" and "ext-keepalive" in faults else []
        return [*stray, reply.encode("ascii", "replace")]

    def after_motion(self, reply: str) -> list[bytes]:
        faults = self._faults
        if "replies-stuck" in faults or faults.strikes("lost-reply", _SHARE_SPOILT):
            return []
        if self._flying == "takeoff" and "takeoff-error" in faults:
            return [b"error"]
        if reply == "ok" and faults.strikes("late-reply", _SHARE_SPOILT):
            self._late.append(faults.now_s + _LATEST_S)
        elif reply == "ok" and faults.strikes("slow-ok", _SHARE_SPOILT):
            self._slow.append(faults.now_s + _SLOW_OK_S)
        else:
            return [b"ok" if "replies-wrong" in faults else reply.encode()]
        return []

    def out_of_turn(self) -> list[bytes]:
        now_s, replies = self._faults.now_s, []
        for held in (self._slow, self._late):
            if held and held[0] <= now_s:
                del held[0]
                replies.append(b"ok")
        if now_s >= self._next_stray_s and "forced-stop" in self._faults:
            self._next_stray_s = now_s + _FORCED_STOP_EVERY_S
            replies.append(b"forced stop")
        return replies


def _untrue(answer: str) -> str:
    """The forward range reads double."""
    word, _, number = answer.partition(" ")
    return f"tof {2 * int(number)}" if word == "tof" and int(number) != NO_FORWARD_RANGE_MM else answer
