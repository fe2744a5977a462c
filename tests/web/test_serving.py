import hashlib
import json
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
import requests
from flask import request, send_file

from app.errors import MeshpilotError
from app.settings import Settings
from app.station.station import Station
from app.web import factory
from app.web.gunicorn_worker import FLAGS
from app.web.rest.area import area
from benchmarks.running import ROOT
from benchmarks.served import serving_by
from benchmarks.watchers import Watcher
from tests.station.helpers import SCRIPTED_FLIGHT, eventually, kill_flights, scan_request
from tests.web.connections import giving_threads_back

GUNICORN = (sys.executable, "-m", "gunicorn", "--bind=127.0.0.1:0", "--no-control-socket", *FLAGS.split())
needs_gunicorn = pytest.mark.skipif(sys.platform == "win32", reason="Gunicorn does not run on Windows")


@pytest.fixture
def site(serve, monkeypatch, tmp_path):
    """With a route that takes 20 MB, and one that gives 100 MB."""
    api = area("large", "Large")

    @api.put("/large")
    def take():
        request.max_content_length = 20_000_000
        digest = hashlib.sha256()
        while block := request.stream.read(1 << 16):
            digest.update(block)
        return {"sha256": digest.hexdigest()}

    @api.get("/large")
    def give():
        return send_file(tmp_path / "large")

    with (tmp_path / "large").open("wb") as file:
        file.truncate(100_000_000)
    monkeypatch.setattr(factory, "_AREAS", (*factory._AREAS, SimpleNamespace(api=api)))
    return serve()


def begin(site, method, length=0, token=None):
    """Sends a request's head, and leaves the rest to the test."""
    connection = socket.create_connection(("127.0.0.1", int(site.origin.rpartition(":")[2])), timeout=60)
    head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {token or site.station.token}\r\nContent-Length: {length}"
    connection.sendall(f"{method} /api/v1/large HTTP/1.1\r\n{head}\r\n\r\n".encode())
    return connection


def answer_on(connection):
    with connection, connection.makefile("rb") as stream:
        head, _, body = stream.read().partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(body)["message"]


def test_one_route_takes_a_large_body_and_the_others_keep_their_limit(site):
    body = bytes(range(256)) * 50_000
    for data in (body, iter([body[:999], body[999:]])):  # The second goes chunked.
        assert site.api.put(f"{site.v1}/large", data=data).json() == {"sha256": hashlib.sha256(body).hexdigest()}
    assert "limit of 20 MB" in site.api.put(f"{site.v1}/large", data=2 * body).json()["message"]
    for data in (body, iter([body])):
        refusal = site.api.post(f"{site.v1}/tickets", data=data, headers={"Content-Type": "application/json"})
        assert (refusal.status_code, "limit of 1 MB" in refusal.text) == (413, True)

    assert answer_on(begin(site, "PUT", length=10**12, token="wrong"))[0] == 401  # With no byte of the body sent.
    broken_off = begin(site, "PUT", length=1000)
    broken_off.sendall(b"half")
    broken_off.shutdown(socket.SHUT_WR)
    assert answer_on(broken_off) == (400, "The body stopped before its end. Send it again.")


def test_viewers_stalled_downloads_and_slow_uploads_leave_land_a_thread_and_give_theirs_back(site, capfd):
    site.api.headers["Connection"] = "close"
    site.post_mission()
    with giving_threads_back(), ExitStack() as stack:
        for _ in range(25):
            stack.enter_context(begin(site, "GET")).setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            stack.enter_context(begin(site, "PUT", length=1000))
            stack.enter_context(Watcher(site.origin, site.station.token).socket)
        # A pool would make it wait until one of those timed out.
        landing = requests.post(
            f"{site.v1}/missions/1/orders", json={"order": "land"}, headers=site.api.headers, timeout=20
        )
        assert landing.status_code == 202
    assert capfd.readouterr().err == ""


@needs_gunicorn
def test_gunicorn_prints_the_link_carries_the_socket_keeps_the_folder_and_lands_when_stopped(tmp_path, monkeypatch):
    assert f"gunicorn wsgi:app {FLAGS}" in (ROOT / "docs" / "station.md").read_text(encoding="utf-8")
    monkeypatch.setenv("MESHPILOT_DATA_DIR", str(tmp_path))
    with ExitStack() as stack:
        stack.callback(kill_flights, tmp_path)
        with closing(Station(Settings(), SCRIPTED_FLIGHT)) as earlier:
            earlier.flights.start("Shed", scan_request())
        station = stack.enter_context(serving_by([*GUNICORN, "wsgi:app"]))
        assert station.api.get(f"{station.v1}/missions/1").json()["status"] == "running"
        with pytest.raises(MeshpilotError, match="Another station is using"):
            Station(Settings())
        watcher = Watcher(station.origin, station.token)
        items = watcher.items()
        assert any(item["type"] == "chunk" for item in items)

        station.process.send_signal(signal.SIGTERM)
        with watcher.socket:
            assert all(items)
        assert station.process.wait(60) == 0
        log = next(tmp_path.rglob("flight.log"))
        eventually(lambda: "land because The station was stopped" in log.read_text())


@needs_gunicorn
@pytest.mark.parametrize(
    ("flag", "cause"), [("--workers=2", "2 workers"), ("--preload", "preloaded"), ("--threads=8", "holds a thread")]
)
def test_gunicorn_stops_at_flags_that_do_not_suit_a_station(flag, cause):
    command = [*GUNICORN, flag, "app.web.gunicorn_worker:gunicorn_worker()"]  # Spares the station's imports.
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=90)
    assert ended.returncode and cause in ended.stderr, ended.stderr
