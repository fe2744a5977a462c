"""What the pilot may count on from any driver, against each simulated drone's truth."""

import math

import numpy as np
import pytest

from app.drones.interface import DroneState, Move, Sticks, TakeOff, Turn
from app.messages import VideoPacket
from app.sim.options import Model
from tests.drones.flights import Flight

pytestmark = pytest.mark.parametrize("model", [Model.TT, Model.PX4, Model.ARDUPILOT])


def test_it_connects_takes_off_moves_turns_and_lands(model):
    flight = Flight(model)
    assert flight.truth.takeoff_s is None and not flight.telemetry[-1].airborne
    assert flight.drone.failsafe.action in ("land", "return")
    flight.aloft()
    start = flight.place
    assert flight.telemetry[-1].airborne and flight.telemetry[-1].height_m == pytest.approx(start[0][2], abs=0.4)

    flight.drone.aim_camera(0.5, flight.now_s)
    flight.fly(Move((2.0, 1.0, 0.5), 1.0))
    assert flight.drone.failure is None and flight.moved_from(start) == pytest.approx([2.0, 1.0, 0.5], abs=0.45)
    aimed_rad = flight.telemetry[-1].gimbal_down_rad
    assert aimed_rad == (pytest.approx(0.5, abs=0.03) if flight.drone.capabilities.gimbal else None)

    yaw_rad = flight.telemetry[-1].yaw_rad
    flight.fly(Turn(math.radians(200)))
    assert flight.place[1] - start[1] == pytest.approx(math.radians(200), abs=0.15)
    assert (flight.telemetry[-1].yaw_rad - yaw_rad) % math.tau == pytest.approx(math.radians(200), abs=0.15)

    flight.land()
    assert (flight.drone.state, flight.drone.failure) == (DroneState.READY, None)
    assert flight.truth.landed_s and not (flight.truth.collided or flight.truth.motors_cut)
    indices = [each.index for each in flight.heard if isinstance(each, VideoPacket)]
    assert indices and indices == list(range(len(indices)))


def test_sticks_move_it_and_are_centred_unless_renewed_and_a_move_can_be_stopped(model):
    flight = Flight(model).aloft()
    start = flight.place
    flight.steer(Sticks(0.5, -0.5, 0.2, 0.0), 3.0)
    flight.run(4.0)
    assert flight.moved_from(start) == pytest.approx([1.7, -1.7, 0.7], rel=0.45)
    assert np.linalg.norm(flight.telemetry[-1].velocity_mps) < 0.3

    start = flight.place
    flight.drone.begin(Move((5.0, 0.0, 0.0), 0.6), flight.now_s)
    flight.run(2.0)
    assert flight.drone.under_way
    with pytest.raises(RuntimeError):
        flight.drone.begin(Turn(1.0), flight.now_s)
    flight.drone.stop(flight.now_s)
    flight.run_while(DroneState.BUSY)
    flight.run(2.0)
    assert flight.drone.failure is None and 0.3 < flight.moved_from(start)[0] < 2.0

    flight.fly(Move((math.nan, 0.0, 0.0), 1.0))
    assert "Check the planner" in flight.drone.failure
    flight.drone.cut_motors(flight.now_s)
    flight.run_while(DroneState.LANDING)
    assert flight.truth.motors_cut and flight.drone.failure is None


@pytest.mark.parametrize("after_s", [0.3, 4.0])
def test_land_during_the_take_off_ends_on_the_ground_though_commands_are_lost(model, after_s):
    flight = Flight(model, "lost-command", "lost-reply")
    flight.drone.begin(TakeOff(), flight.now_s)
    flight.run(after_s)
    flight.land()
    assert (flight.drone.state, flight.drone.failure) == (DroneState.READY, None)
    flight.run(4.0)
    assert flight.place[0][2] < 0.3 and not (flight.telemetry[-1].airborne or flight.truth.motors_cut)


def test_a_drone_whose_driver_hangs_comes_down_by_itself(model):
    flight = Flight(model).aloft()
    flight.link.receive(flight.now_s + 70)
    assert flight.truth.landed_s and not flight.truth.collided
