"""Turns a waypoint into the manoeuvres that reach it: the paper's event handler."""

import math
from enum import StrEnum

import numpy as np

from app.drones.interface import Capabilities, Move, Turn
from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad
from app.messages import Vector3, Waypoint

CRUISE_MPS = 0.8  # On the sticks. Faster blurs the picture; slower spends the battery.
MOVE_MPS = 0.95  # At the height of a move, which starts and ends at rest.
RAMP_S = 0.6  # A move spends about this long starting, and again stopping.
_TURN_RADPS, _TURN_RAMPS_S = math.radians(57), 0.3


class StepMode(StrEnum):
    SMOOTH = "smooth"  # On the sticks where that is safe, and as `go` elsewhere.
    GO = "go"  # Turn to the waypoint's heading, then one move in any direction.
    PAPER = "paper"  # Turn until the waypoint lies to the right, fly right, turn to its heading.


def manoeuvres(
    position_m: Vector3,
    yaw_rad: float,
    waypoint: Waypoint,
    mode: StepMode,
    capabilities: Capabilities,
    speed_mps: float = MOVE_MPS,
) -> list[Move | Turn]:
    """Turns are whole degrees and never zero. A move too short for the drone is left out, a long one is split."""
    offset_m = np.subtract(waypoint.position_m, position_m)
    length_m = math.hypot(offset_m[0], offset_m[1])
    if mode is not StepMode.PAPER:
        turn_rad = _whole_turn_rad(yaw_rad, waypoint.yaw_rad)
        return [*_turns(turn_rad), *_moves(turned(offset_m, -yaw_rad - turn_rad), capabilities, speed_mps)]

    right = _moves(np.array([0.0, -length_m, 0.0]), capabilities, speed_mps)
    first_rad = _whole_turn_rad(yaw_rad, math.atan2(offset_m[0], -offset_m[1])) if right else 0.0
    last_rad = _whole_turn_rad(yaw_rad + first_rad, waypoint.yaw_rad)
    up = _moves(np.array([0.0, 0.0, offset_m[2]]), capabilities, speed_mps)
    return [*up, *_turns(first_rad), *right, *_turns(last_rad)]


def duration_s(manoeuvre: Move | Turn) -> float:
    if isinstance(manoeuvre, Turn):
        return _TURN_RAMPS_S + abs(manoeuvre.angle_rad) / _TURN_RADPS
    return 2 * RAMP_S + math.hypot(*manoeuvre.offset_m) / manoeuvre.speed_mps


def turned(offset_m: Floats | Vector3, angle_rad: float) -> Floats:
    """The offset turned counter-clockwise about z. By the drone's yaw, it takes the body frame to the mission's."""
    cos, sin = math.cos(angle_rad), math.sin(angle_rad)
    x, y, z = offset_m
    return np.array([cos * x - sin * y, sin * x + cos * y, z])


def _whole_turn_rad(from_rad: float, to_rad: float) -> float:
    return math.radians(round(math.degrees(wrap_rad(to_rad - from_rad))))


def _turns(angle_rad: float) -> list[Turn]:
    return [Turn(angle_rad)] if angle_rad else []


def _moves(offset_m: Floats, capabilities: Capabilities, speed_mps: float) -> list[Move]:
    longest_axis_m = float(np.abs(offset_m).max())
    if longest_axis_m < capabilities.shortest_move_m:
        return []
    parts = math.ceil(longest_axis_m / capabilities.longest_move_m)
    forward, left, up = (offset_m / parts).tolist()
    return [Move((forward, left, up), min(speed_mps, capabilities.top_speed_mps))] * parts
