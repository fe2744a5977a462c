"""Insists on a landing until there is proof of it."""

from app.drones.tello.commands import Command
from app.drones.tello.dialogue import Dialogue, Exchange
from app.drones.tello.state import StateReader
from app.drones.tello.sticks import StickSender

LIFT_OFF_S = 4.0  # A take-off shows in telemetry within this.
_FRESH_S = 1.0
_FIRST_REPEAT_S, _REPEAT_S = 0.3, 1.0  # The first `land` may follow another command too closely to be heard.
_SINKING_MPS = 0.25
_SHORTEST_S = 2.5  # Long enough to see the motor clock tick, if the range has no reading.
_SPIN_DOWN_S = 1.5
_SILENT_S = 25.0  # By then a drone that hears nothing has landed by itself.
_UNSEEN = "The drone fell silent, so its landing was not seen. Go and check that it is down."


class Landing:
    def __init__(
        self, dialogue: Dialogue, telemetry: StateReader, sticks: StickSender, takeoff_sent_s: float, now_s: float
    ) -> None:
        self._dialogue, self._telemetry, self._sticks = dialogue, telemetry, sticks
        self._since_s = self._due_s = now_s
        self._telling_s = max(now_s + _SHORTEST_S, takeoff_sent_s + 2 * LIFT_OFF_S)
        self._exchange: Exchange | None = None
        self.failure: str | None = None

    def insist(self, now_s: float) -> bool:
        """True when it is over. `failure` is set if the landing was never seen."""
        if self._is_down(now_s):
            return True
        if min(now_s - self._since_s, self._telemetry.age_s(now_s)) >= _SILENT_S:
            self.failure = _UNSEEN
            return True
        if now_s >= self._due_s:
            self._due_s = now_s + (_REPEAT_S if self._exchange else _FIRST_REPEAT_S)
            if self._exchange is None or not (self._is_on_ground() or self._is_on_its_way(now_s)):
                if self._sticks.may_be_held(now_s):
                    self._sticks.centre(now_s)
                self._exchange = self._dialogue.ask(Command("land"), now_s)
        return False

    def _is_on_its_way(self, now_s: float) -> bool:
        newest = self._telemetry.newest
        fresh = self._telemetry.age_s(now_s) < _FRESH_S
        sinking = newest is not None and fresh and newest.velocity_mps[2] < -_SINKING_MPS
        return sinking and now_s - self._since_s > _REPEAT_S and now_s - self._dialogue.commanded_s < 3 * _REPEAT_S

    def _is_on_ground(self) -> bool:
        newest = self._telemetry.newest
        return newest is not None and newest.stamp_s >= self._telling_s and not newest.airborne

    def _is_down(self, now_s: float) -> bool:
        if self._is_on_ground():
            return now_s - self._telemetry.last_airborne_s >= _SPIN_DOWN_S
        reply, landing_s = str(self._exchange and self._exchange.reply).lower(), now_s - self._since_s
        if reply == "error":  # It gives no reason, so only a motor clock that never ran shows that nothing flies.
            fresh = self._telemetry.age_s(now_s) < _FRESH_S
            return fresh and not self._telemetry.motors_have_run and landing_s >= _SILENT_S
        if "motor stop" not in reply:
            return False
        # The reply must do when telemetry cannot tell: it is silent, it never agrees, or the drone is held in a hand.
        cannot_tell = self._telemetry.age_s(now_s) > _FRESH_S or not self._telemetry.motors_have_run
        return landing_s >= (2 * LIFT_OFF_S if cannot_tell else _SILENT_S)
