import json
import queue
import socket
import sys
from contextlib import closing
from multiprocessing.connection import Client

import pytest

from app.messages import CommandLogged, JobProgress, OperatorOrder, Order, Preview
from app.runtime.operator.flight_link import LINK_FILE, FlightConnection, FlightServer


@pytest.fixture
def orders():
    return queue.SimpleQueue()


@pytest.fixture
def server(tmp_path, orders):
    with closing(FlightServer(tmp_path, orders.put)) as server:
        yield server


def receive_until(connection, last):
    messages = []
    while last not in messages:
        messages += (news := connection.receive(60))
        assert news
    return messages


def test_a_late_watcher_gets_the_present_state_and_its_orders_arrive(tmp_path, server, orders):
    log = [CommandLogged(0, "sent", "takeoff"), CommandLogged(1, "reply", "ok")]
    for message in (log[0], Preview(0, b"old"), log[1], Preview(1, b"new")):
        server.publish(message)
    with closing(FlightConnection.open(tmp_path)) as watcher:
        assert receive_until(watcher, Preview(1, b"new")) == [*log, Preview(1, b"new")]
        watcher.send(OperatorOrder(Order.LAND))
    assert orders.get(timeout=60) == OperatorOrder(Order.LAND)


def test_a_watcher_that_stops_reading_skips_ahead_and_holds_nobody_up(tmp_path, server):
    link = json.loads((tmp_path / LINK_FILE).read_text())
    address, end = (link["host"], link["port"]), JobProgress("end", 1.0)
    with (
        socket.create_connection(address),  # Never even says hello.
        Client(address, authkey=bytes.fromhex(link["key"])) as slow,
        closing(FlightConnection.open(tmp_path)) as quick,
    ):
        for number in range(200):
            server.publish(Preview(number, bytes(1_000_000)))
            server.publish(CommandLogged(number, "sent", "go"))
            receive_until(quick, CommandLogged(number, "sent", "go"))
        server.publish(end)
        late = list(iter(slow.recv, end))
    previews = [message.stamp_s for message in late if isinstance(message, Preview)]
    assert len(previews) < 100 and previews[-1] == 199 and len(late) - len(previews) == 200


def test_the_last_words_come_before_the_end(tmp_path):
    server = FlightServer(tmp_path, print)
    server.publish(Preview(0, b""))
    with closing(FlightConnection.open(tmp_path)) as watcher:
        receive_until(watcher, Preview(0, b""))
        server.publish(JobProgress("end", 1.0))
        server.close()
        receive_until(watcher, JobProgress("end", 1.0))
        with pytest.raises(EOFError):
            while True:
                watcher.receive(0.1)
    assert FlightConnection.open(tmp_path) is None


def test_only_the_users_key_opens_it(tmp_path, server):
    file = tmp_path / LINK_FILE
    assert sys.platform == "win32" or file.stat().st_mode & 0o077 == 0
    file.write_text(json.dumps({**json.loads(file.read_text()), "key": "00"}))
    assert FlightConnection.open(tmp_path) is None


def test_a_file_left_by_a_killed_flight_opens_nothing(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other_program:
        (tmp_path / LINK_FILE).write_text(
            json.dumps({"version": 1, "port": other_program.getsockname()[1], "key": "00"})
        )
        assert FlightConnection.open(tmp_path) is None
