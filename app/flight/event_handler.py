"""Turns a waypoint into the manoeuvres that reach it: the paper's event handler."""

import math
from enum import StrEnum

import numpy as np

from app.drones.interface import Capabilities, Manoeuvre, Move, Turn
from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad
from app.messages import Vector3, Waypoint

CRUISE_MPS = 0.7  # Faster blurs the picture; slower spends the battery.


class StepMode(StrEnum):
    SMOOTH = "smooth"  # On the sticks where that is safe, and as `go` elsewhere.
    GO = "go"  # Turn to the waypoint's heading, then one move in any direction.
    PAPER = "paper"  # Turn until the waypoint lies to the right, fly right, turn to its heading.


def manoeuvres(
    position_m: Vector3, yaw_rad: float, waypoint: Waypoint, mode: StepMode, capabilities: Capabilities
) -> list[Manoeuvre]:
    """Turns are whole degrees and never zero. A move too short for the drone is left out, a long one is split."""
    offset_m = np.subtract(waypoint.position_m, position_m)
    length_m = math.hypot(offset_m[0], offset_m[1])
    if mode is not StepMode.PAPER:
        turn_rad = _whole_turn_rad(yaw_rad, waypoint.yaw_rad)
        return [*_turns(turn_rad), *_moves(turned(offset_m, -yaw_rad - turn_rad), capabilities)]

    right = _moves(np.array([0.0, -length_m, 0.0]), capabilities)
    first_rad = _whole_turn_rad(yaw_rad, math.atan2(offset_m[0], -offset_m[1])) if right else 0.0
    last_rad = _whole_turn_rad(yaw_rad + first_rad, waypoint.yaw_rad)
    up = _moves(np.array([0.0, 0.0, offset_m[2]]), capabilities)
    return [*up, *_turns(first_rad), *right, *_turns(last_rad)]


def turned(offset_m: Floats | Vector3, angle_rad: float) -> Floats:
    """The offset turned counter-clockwise about z. By the drone's yaw, it takes the body frame to the mission's."""
    cos, sin = math.cos(angle_rad), math.sin(angle_rad)
    x, y, z = offset_m
    return np.array([cos * x - sin * y, sin * x + cos * y, z])


def _whole_turn_rad(from_rad: float, to_rad: float) -> float:
    return math.radians(round(math.degrees(wrap_rad(to_rad - from_rad))))


def _turns(angle_rad: float) -> list[Turn]:
    return [Turn(angle_rad)] if angle_rad else []


def _moves(offset_m: Floats, capabilities: Capabilities) -> list[Move]:
    longest_axis_m = float(np.abs(offset_m).max())
    if longest_axis_m < capabilities.shortest_move_m:
        return []
    parts = math.ceil(longest_axis_m / capabilities.longest_move_m)
    forward, left, up = (offset_m / parts).tolist()
    return [Move((forward, left, up), min(CRUISE_MPS, capabilities.top_speed_mps))] * parts
