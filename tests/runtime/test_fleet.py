"""Both runners with two drones, a coordinator and no real drone."""

from functools import partial

import pytest

from app.messages import FlightEnded, FromDrone, JobProgress, OperatorOrder, Order, ToDrone
from app.runtime.live.clock import LiveClock
from app.runtime.live.supervisor import run_live
from app.runtime.operator.desk import open_desk
from app.runtime.routes import Node, Seat
from app.runtime.stepped import run_stepped
from tests.runtime.rig import FleetPilot, LastWord, divide_by_zero


class Watcher:
    """Once drone 1 has ended it lands drone 2, and not before."""

    def __init__(self):
        self.seen, self._orders = [], []

    def take_orders(self):
        orders, self._orders = self._orders, []
        return orders

    def show(self, message):
        self.seen.append(message)
        if isinstance(message, FromDrone) and isinstance(message.message, FlightEnded) and message.drone == 1:
            self._orders.append(ToDrone(2, OperatorOrder(Order.LAND)))


def live(builders, watcher):
    return run_live(builders, watcher, LiveClock(), lambda drone: f"Rescued {drone}.")


def stepped(builders, watcher):
    stages = {seat: build() for seat, build in builders.items()}
    return run_stepped(stages, watcher, lambda drone, _: lambda _: f"Rescued {drone}.")


@pytest.mark.parametrize("run", [live, stepped])
def test_pilots_hear_each_other_and_a_dead_one_ends_only_its_own_flight(run):
    builders = {
        Seat(Node.PILOT, 1): partial(FleetPilot, on_hearing=divide_by_zero),
        Seat(Node.PILOT, 2): FleetPilot,
        Seat(Node.COORDINATOR): LastWord,
    }
    outcome = run(builders, watcher := Watcher())
    first, second = (member.ended.reason for member in outcome.members.values())
    assert first == "The pilot stopped: ZeroDivisionError: division by zero. Rescued 1."
    assert second == "land: The operator asked, having heard [1]" and not outcome.members[2].failures
    assert watcher.seen[-2:] == [outcome.ended, JobProgress("heard [1, 2]", 1.0)]
    assert outcome.ended.flew and outcome.ended.reason == f"Drone 1: {first} Drone 2: {second}"


def test_a_dead_spotter_sends_every_drone_home():
    builders = {Seat(Node.PILOT, 1): FleetPilot, Seat(Node.PILOT, 2): FleetPilot, Seat(Node.SPOTTER): lambda: None}
    outcome = stepped(builders, Watcher())
    assert all(member.ended.reason.startswith("return: The spotter stopped") for member in outcome.members.values())


def test_only_a_second_ctrl_c_lands_a_fleet_where_it_is(tmp_path):
    with open_desk(tmp_path, print) as desk:
        desk.expect_flight(print, over_roofs=True)
        for name in ("SIGINT", "SIGHUP", "SIGINT"):
            desk.on_signal(name, "")
        assert [order.automatic for order in desk.take_orders()] == [True, True, False]
