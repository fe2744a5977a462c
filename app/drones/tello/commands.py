"""Manoeuvres in the Tello's words, and its refusals in ours."""

import math
from dataclasses import dataclass

from app.drones.interface import FULL_STICK, Manoeuvre, Move, Sticks, TakeOff, Turn

SHORTEST_MOVE_CM, LONGEST_MOVE_CM = 21, 500
SLOWEST_CM_S, FASTEST_CM_S = 10, 100
_LONGEST_MOVE_S = 9.0  # Before SDK 3.0, 15 s without a command lands the drone, even in mid-move.
_TURN_DEG_S = 57.0
STICK_STEPS = Sticks(0.013, 0.013, 0.01, math.radians(0.55))

_CAUSES = {
    "no valid imu": "it cannot hold its position. Fly in brighter light, over ground with more texture",
    "not joystick": "it is still busy. Let it settle, or restart it",
    "motor stop": "its motors are off. Check that it has not hit anything, and restart it",
    "auto land": "it is landing by itself, most often on a low battery. Fit a charged one",
    "unactive": "it was never activated. Connect it once to the Tello phone app",
    "unknown command": "its firmware is too old. Update it in the Tello phone app",
    "out of range": "its firmware takes other limits. Update it in the Tello phone app",
}
_ANY_CAUSE = "it gave no reason. Check that its battery is charged, that it is cool and that it stands level"


@dataclass(frozen=True)
class Command:
    text: str
    shortest_s: float = 0.0  # The drone cannot have finished sooner.
    timeout_s: float = 1.0


TAKE_OFF = Command("takeoff", shortest_s=4.0, timeout_s=11.0)
STOP = Command("stop", shortest_s=0.3)


def command_for(manoeuvre: Manoeuvre) -> Command:
    """Raises ValueError for a manoeuvre that a Tello cannot fly."""
    match manoeuvre:
        case TakeOff():
            return TAKE_OFF
        case Move():
            return _go(manoeuvre)
        case Turn():
            return _turn(manoeuvre)


def _go(move: Move) -> Command:
    if not all(map(math.isfinite, (*move.offset_m, move.speed_mps))):
        raise ValueError("a move must be finite")
    x, y, z = offset_cm = [round(100 * float(metres)) for metres in move.offset_m]
    if not SHORTEST_MOVE_CM <= max(map(abs, offset_cm)) <= LONGEST_MOVE_CM:
        raise ValueError(f"a move must be {SHORTEST_MOVE_CM} to {LONGEST_MOVE_CM} cm along its longest axis")
    length_cm = math.hypot(*offset_cm)
    speed_cm_s = round(min(max(100 * move.speed_mps, length_cm / _LONGEST_MOVE_S, SLOWEST_CM_S), FASTEST_CM_S))
    return _timed(f"go {x} {y} {z} {speed_cm_s}", length_cm / speed_cm_s)


def _turn(turn: Turn) -> Command:
    if not abs(turn.angle_rad) <= math.tau:
        raise ValueError("a turn must be at most 360 degrees")
    degrees = max(1, round(abs(math.degrees(turn.angle_rad))))
    return _timed(f"{'ccw' if turn.angle_rad > 0 else 'cw'} {degrees}", degrees / _TURN_DEG_S)


def _timed(text: str, travel_s: float) -> Command:
    return Command(text, shortest_s=0.5 + 0.8 * travel_s, timeout_s=4.5 + 1.5 * travel_s)


def sticks_text(sticks: Sticks) -> str:
    forward, left, up, turn = (
        min(max(round(rate / step), -FULL_STICK), FULL_STICK) for rate, step in zip(sticks, STICK_STEPS, strict=True)
    )
    return f"rc {-left} {forward} {up} {-turn}"


def explain_refusal(command: str, reply: str) -> str:
    cause = next((cause for words, cause in _CAUSES.items() if words in reply.lower()), _ANY_CAUSE)
    return f"The drone answered '{reply}' to '{command}': {cause}."
