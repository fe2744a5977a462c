import select
import socket
from contextlib import closing
from functools import partial

from app.drones.urls import parse_tello_url
from app.messages import OperatorOrder, Order, StickInput
from app.runtime.operator.desk import Desk
from app.runtime.operator.flight_link import FlightConnection
from app.runtime.unpiloted.rescue import cut_motors


def test_the_cut_reaches_the_drone_with_no_pilot_and_no_other_order_sends_anything(tmp_path):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as drone, closing(Desk(tmp_path, print)) as desk:
        drone.bind(("127.0.0.1", 0))
        drone.settimeout(60)
        address = parse_tello_url(f"tello://127.0.0.1:{drone.getsockname()[1]}")
        desk.expect_flight(print, {None: partial(cut_motors, address)})
        given = [StickInput(1.0, forward=1.0), *map(OperatorOrder, Order)]
        with closing(FlightConnection.open(tmp_path)) as link:
            for each in given:
                link.send(each)
            assert [drone.recv(99) for _ in range(5)] == [b"emergency"] * 5
        assert desk.take_orders() == given
        assert not select.select([drone], [], [], 0.2)[0]
