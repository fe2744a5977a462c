import os
import queue
from contextlib import closing
from functools import partial

import pytest

from app.messages import OperatorOrder, Order, ToDrone
from app.runtime.live.clock import LiveClock
from app.runtime.live.supervisor import run_live
from app.runtime.operator.desk import Desk
from app.runtime.operator.flight_link import FlightServer
from app.runtime.operator.left_orders import ORDERS_FILE, leave_order
from app.runtime.routes import Node

LAND = OperatorOrder(Order.LAND)


def test_a_land_from_a_station_that_never_connects_keeps_the_pilot_from_starting(tmp_path):
    leave_order(tmp_path, LAND, None)
    with closing(Desk(tmp_path, print)) as desk:
        outcome = run_live({Node.PILOT: partial(os.mkdir, tmp_path / "pilot")}, desk, LiveClock(), pytest.fail)
    assert outcome.ended.reason == "The drone did not take off. The operator asked."
    assert not list(tmp_path.iterdir())


def test_each_order_that_calls_off_arrives_once_and_as_given_also_after_damage(tmp_path):
    orders, stop = queue.SimpleQueue(), OperatorOrder(Order.RETURN, "The station stops", automatic=True)
    (tmp_path / ORDERS_FILE).write_bytes(b'\xff{"order\n')
    with closing(FlightServer(tmp_path, orders.put)):
        leave_order(tmp_path, OperatorOrder(Order.RESUME), None)
        leave_order(tmp_path, stop, None)
        assert orders.get(timeout=30) == stop
        leave_order(tmp_path, LAND, 2)
        assert orders.get(timeout=30) == ToDrone(2, LAND)
    assert orders.empty()
