import json
import math
import threading
import time

import numpy as np
import pytest
import requests
import simple_websocket
import socketio
from wsproto.events import Message

from app.messages import CommandLogged, FlightStatus, FloorPlan, MeshChunk, NetworkView, Phase, Preview
from app.station.flights.scene import Lane
from app.web import live
from benchmarks.watchers import Watcher
from tests.station.helpers import LATE_DRONE, eventually
from tests.station.scripted_flight import chunk, coverage
from tests.web.connections import giving_threads_back


class OrderedClient(socketio.Client):
    """The stock client parses each packet in a thread of its own, and so mixes up the parts of binary ones."""

    def __init__(self):
        super().__init__(reconnection=False)
        trigger = self.eio._trigger_event
        self.eio._trigger_event = lambda event, *arguments, **_: trigger(event, *arguments, run_async=False)

    def _handle_event(self, *arguments):
        self.start_background_task(super()._handle_event, *arguments)


class Viewer:
    """A dashboard that acknowledges only while `reading` is set."""

    def __init__(self, site, reading):
        self.batches = {lane: [] for lane in Lane}
        self.reading = threading.Event()
        if reading:
            self.reading.set()
        self.client = OrderedClient()
        self.client.on("*", self._receive)
        self.client.connect(site.origin, auth={"token": site.station.token}, transports="polling", wait_timeout=60)

    def _receive(self, lane, batch):
        self.batches[lane].append(batch)
        self.reading.wait()

    def values(self, kind, field):
        return [item[field] for item, _ in self._items(kind)]

    def binaries(self, kind, field):
        return [buffer[slice(*item[field])] for item, buffer in self._items(kind)]

    def _items(self, kind):
        batches = [batch for lane in self.batches.values() for batch in lane]
        return [(item, batch["buffer"]) for batch in batches for item in batch["items"] if item["type"] == kind]


@pytest.fixture
def scene(site):
    site.post_mission(drone=LATE_DRONE)
    return site.station.flights.latest.scene


@pytest.fixture
def connect(site):
    viewers = []
    yield lambda reading=True: viewers.append(Viewer(site, reading)) or viewers[-1]
    for viewer in viewers:
        viewer.reading.set()
        viewer.client.eio.disconnect(abort=True)  # A polite one may wait for the next ping.


def show_moment(scene, step):
    scene.show(Preview(step, b"picture %d" % step))
    scene.show(CommandLogged(step, "sent", "cw 10"))
    scene.show(FlightStatus(step, Phase.SCANNING, "", step, 0.5, 80, 0.1, math.inf, None, (step, 0, 1), 0))
    scene.show(MeshChunk(str(step % 20), np.full((3, 3), step, "f4"), np.zeros((3, 3), "u1"), np.array([[0, 1, 2]])))


def fill_other_lanes(scene):
    scene.show(coverage(0, 1))
    scene.show(FloorPlan((0.0, 0.0), 0.1, np.ones((2, 2), "u1")))
    scene.show(NetworkView("depth", b"picture", "Free"))


def test_a_stalled_viewer_gets_one_batch_a_lane_then_skips_to_the_present(scene, connect, monkeypatch):
    monkeypatch.setattr(live, "_ACKNOWLEDGE_WITHIN_S", math.inf)
    show_moment(scene, 0)
    fill_other_lanes(scene)
    stalled, quick = connect(reading=False), connect()
    eventually(lambda: all(stalled.batches.values()))
    for last in (300, 600, 900):
        for step in range(last - 299, last + 1):
            show_moment(scene, step)
        eventually(lambda last=last: b"picture %d" % last in quick.binaries("preview", "jpeg"))
    assert [len(batches) for batches in stalled.batches.values()] == [1] * len(Lane)

    stalled.reading.set()
    eventually(lambda: stalled.values("command", "index") == list(range(901)))
    eventually(lambda: stalled.values("status", "airborne_s") == [0, 900])
    eventually(lambda: stalled.binaries("preview", "jpeg") == [b"picture 0", b"picture 900"])
    eventually(lambda: len(stalled.values("chunk", "key")) == 21)


def test_a_new_viewer_gets_the_whole_present_scene(scene, connect):
    for step in range(100):
        show_moment(scene, step)
    fill_other_lanes(scene)
    viewer = connect()
    eventually(lambda: all(viewer.batches.values()))
    assert [np.frombuffer(vertices, "<f4")[0] for vertices in viewer.binaries("chunk", "vertices_m")] == [
        *range(80, 100)
    ]
    assert [x for x, _, _ in viewer.values("path", "position_m")] == list(range(100))
    assert len(viewer.values("command", "text")) == 100
    assert viewer.values("status", "video_age_s") == [None]  # Infinity is not JSON.


def test_a_replayed_command_log_replaces_the_one_shown(scene, connect):
    for _ in range(2):
        scene.expect_replay()
        scene.show(CommandLogged(0, "sent", "takeoff"))
    viewer = connect()
    assert eventually(lambda: viewer.values("command", "index")) == [0]


def test_a_run_of_sticks_takes_one_line_of_the_log_and_range_polls_none(scene, connect):
    for text in ("takeoff", "rc 1 0 0 0", "EXT tof?", "tof 812", "rc 3 0 0 0", "cw 10", "rc 4 0 0 0"):
        scene.show(CommandLogged(0, "sent", text))
    viewer = connect()
    assert eventually(lambda: viewer.values("command", "text")) == ["takeoff", "rc 3 0 0 0", "cw 10", "rc 4 0 0 0"]
    assert viewer.values("command", "index") == [0, 1, 2, 3]


def test_a_new_viewer_gets_only_the_newest_coverage_and_rest_gets_its_share(site, scene, connect):
    for good_sides in (1, 2, 3):
        scene.show(newest := coverage(0, good_sides))
    viewer = connect()
    assert eventually(lambda: viewer.values("coverage", "share")) == [newest.share]
    assert list(viewer.binaries("coverage", "grades")[0]) == newest.grades.tolist()
    for field in ("points_m", "normals", "areas_m2"):
        assert np.frombuffer(viewer.binaries("coverage", field)[0], "<f4") == pytest.approx(
            getattr(newest, field).ravel()
        )
    assert site.api.get(f"{site.v1}/missions/1").json()["coverage"] == newest.share


def test_a_chunk_tells_how_long_ago_its_frame_came_whatever_the_flights_clock_reads(scene, connect):
    shown_s = time.monotonic()
    for stamp_s in (1000, 990):  # The second was held up on its way.
        scene.show(FlightStatus(stamp_s, Phase.SCANNING, "", 0, 0, 80, 0, 0, 0, None, None))
    scene.show(chunk(0, 998.5))
    viewer = connect()
    [age_s] = eventually(lambda: viewer.values("chunk", "frame_age_s"))
    assert 1.5 < age_s < 1.5 + time.monotonic() - shown_s


def test_a_viewer_that_never_answers_is_dropped(scene, connect, monkeypatch):
    viewer = connect(reading=False)
    monkeypatch.setattr(live, "_ACKNOWLEDGE_WITHIN_S", 0.2)
    eventually(lambda: not viewer.client.namespaces)


def test_a_viewer_lands_by_its_socket_and_one_that_was_refused_cannot(site):
    site.post_mission()
    stranger, viewer = Watcher(site.origin, "wrong"), Watcher(site.origin, site.station.token)
    with stranger.socket, viewer.socket:
        assert (stranger.admitted, viewer.admitted) == (False, True)
        stranger.emit("land", {"mission_id": 1})
        for junk in (None, {"mission_id": "1"}, {"mission_id": 2}):
            viewer.emit("land", junk)
        items = viewer.items()
        assert any(item["type"] == "status" and item["stamp_s"] > 0.2 for item in items)
        assert not site.station.flights.latest.down.is_set()
        viewer.emit("land", {"mission_id": 1})
        assert any(item["type"] == "ended" for item in items)


def test_a_viewer_that_stops_reading_its_socket_delays_no_other_and_is_owed_one_batch(site, scene):
    stalled, quick = Watcher(site.origin, site.station.token), Watcher(site.origin, site.station.token)
    with stalled.socket, quick.socket:
        items = quick.items()
        for step in range(3):
            scene.show(Preview(step, bytes(8_000_000)))  # More than the system buffers.
            assert any(item["type"] == "preview" for item in items)
        scene.show(Preview(3, b"now"))
        previews = (item["jpeg"] for item in stalled.items() if item["type"] == "preview")
        assert [next(previews), next(previews)] == [[0, 8_000_000], [0, 3]]


def test_orders_keep_their_order_and_count_though_the_viewer_leaves_at_once(site, monkeypatch):
    given = []

    def order(_mission_id, order, *_):
        time.sleep(0.2 * (order == "hold"))
        given.append(order)

    monkeypatch.setattr(site.station.flights, "order", order)
    viewer = Watcher(site.origin, site.station.token)
    with viewer.socket:
        viewer.emit("hold", {"mission_id": 1})
        viewer.emit("land", {"mission_id": 1})
    eventually(lambda: len(given) == 2, timeout_s=10)
    assert given == ["hold", "land"]


def test_no_batch_overtakes_a_slow_welcome(site, scene, monkeypatch):
    send = socketio.Server._send_packet

    def send_welcome_late(server, eio_sid, packet):
        time.sleep(0.4 * (packet.packet_type == socketio.packet.CONNECT))
        send(server, eio_sid, packet)

    monkeypatch.setattr(socketio.Server, "_send_packet", send_welcome_late)
    viewer = Watcher(site.origin, site.station.token)
    with viewer.socket:
        assert viewer.admitted
        assert next(viewer.items())["type"] in ("mission", "control")


def test_a_message_that_is_too_long_ends_the_connection_before_it_is_whole(site, monkeypatch):
    handle_events = simple_websocket.Server._handle_events

    def close_late(connection):
        """The library wakes its reader first, and marks the connection as closed afterwards."""
        stays_open = handle_events(connection)
        time.sleep(0.2 * (not stays_open))
        return stays_open

    monkeypatch.setattr(simple_websocket.Server, "_handle_events", close_late)
    with giving_threads_back():
        viewer = Watcher(site.origin, site.station.token)
        with viewer.socket:
            viewer.socket.settimeout(4)
            viewer.socket.sendall(viewer._protocol.send(Message("4" * 100_001, message_finished=False)))
            assert list(viewer.items()) == []


@pytest.mark.parametrize("message", ["4" * 100_001, "9"], ids=["too long", "of no known kind"])
def test_a_polling_client_that_sends_a_bad_message_is_refused_and_holds_no_thread(site, message):
    url = f"{site.origin}/socket.io/?EIO=4&transport=polling"
    with giving_threads_back():
        session = {"sid": json.loads(requests.get(url, timeout=20).text[1:])["sid"]}
        assert requests.post(url, message, params=session, timeout=20).status_code == 400
        assert "Invalid session" in requests.get(url, params=session, timeout=20).text
