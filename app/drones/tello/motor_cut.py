"""Insists on a motor cut. A Tello never answers `emergency`, and UDP may lose it."""

from app.drones.tello.dialogue import Dialogue
from app.drones.tello.state import StateReader

EMERGENCY = "emergency"
_REPEAT_S = 0.1
_SHORTEST_S = 2.5  # Long enough to see the motor clock tick, if a take-off was on its way.
_LONGEST_S = 20.0  # By then a drone that hears nothing has begun to land by itself.
_FRESH_S = 1.0
_UNSEEN = "The drone did not show that its motors stopped. Keep clear of it, and check that it is down."


class MotorCut:
    def __init__(self, dialogue: Dialogue, telemetry: StateReader, now_s: float) -> None:
        self._dialogue, self._telemetry = dialogue, telemetry
        self._since_s = self._due_s = now_s
        self.failure: str | None = None

    def insist(self, now_s: float) -> bool:
        """True when it is over. `failure` is set if the motors were never seen to stop."""
        lasted_s = now_s - self._since_s
        if lasted_s >= _SHORTEST_S and self._telemetry.age_s(now_s) < _FRESH_S and not self._telemetry.airborne:
            return True
        if lasted_s >= _LONGEST_S:
            self.failure = _UNSEEN
            return True
        if now_s >= self._due_s - 1e-6:
            self._due_s = now_s + _REPEAT_S
            self._dialogue.tell(EMERGENCY, now_s)
        return False
