import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.drones.interface import Move, Turn
from app.drones.tello.commands import command_for
from app.drones.tello.driver import TELLO
from app.flight.steering.event_handler import StepMode, manoeuvres
from app.geometry.pose import wrap_rad
from app.messages import Waypoint

positions = st.tuples(st.floats(-8, 8), st.floats(-8, 8), st.floats(0.5, 6))
yaws = st.floats(-7, 7)


def words(yaw_deg, to_m, to_yaw_deg, mode):
    waypoint = Waypoint(to_m, math.radians(to_yaw_deg))
    return [command_for(each).text for each in manoeuvres((0, 0, 2), math.radians(yaw_deg), waypoint, mode, TELLO)]


@pytest.mark.parametrize(
    ("yaw_deg", "to_m", "to_yaw_deg", "mode", "expected"),
    [
        (0, (0, -1, 2), 0, StepMode.GO, ["go 0 -100 0 95"]),
        (70, (1, 0, 2.3), 90, StepMode.GO, ["ccw 20", "go 0 -100 30 95"]),
        (-170, (0, 0, 2), 170, StepMode.GO, ["cw 20"]),
        (0, (0.19, 0.19, 2), 0.4, StepMode.GO, []),
        (0, (8, 0, 2), 0, StepMode.GO, ["go 400 0 0 95"] * 2),
        (60, (1, 0, 2), 80, StepMode.PAPER, ["ccw 30", "go 0 -100 0 95", "cw 10"]),
        (0, (0, -1, 2.5), 0, StepMode.PAPER, ["go 0 0 50 95", "go 0 -100 0 95"]),
        (0, (0.1, 0, 2), 10, StepMode.PAPER, ["ccw 10"]),
    ],
)
def test_a_waypoint_becomes_commands(yaw_deg, to_m, to_yaw_deg, mode, expected):
    assert words(yaw_deg, to_m, to_yaw_deg, mode) == expected


@given(positions, yaws, positions, yaws, st.sampled_from(StepMode))
def test_the_manoeuvres_are_flyable_and_arrive(start_m, yaw_rad, end_m, end_yaw_rad, mode):
    position_m = np.array(start_m)
    for each in manoeuvres(start_m, yaw_rad, Waypoint(end_m, end_yaw_rad), mode, TELLO):
        command_for(each)
        if isinstance(each, Turn):
            assert 0 < abs(each.angle_rad) <= math.pi
            yaw_rad += each.angle_rad
        else:
            assert isinstance(each, Move)
            forward, left, up = each.offset_m
            level = complex(forward, left) * complex(math.cos(yaw_rad), math.sin(yaw_rad))
            position_m += (level.real, level.imag, up)
    assert abs(wrap_rad(yaw_rad - end_yaw_rad)) <= math.radians(0.51)
    assert math.dist(position_m, end_m) <= math.sqrt(3) * TELLO.shortest_move_m
