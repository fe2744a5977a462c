import re
import stat
import sys

import pytest
import requests
import socketio
from werkzeug import Response
from werkzeug.test import Client

from app.web import tickets
from app.web.guard import HostCheck

HANDSHAKE = "/socket.io/?EIO=4&transport=polling"


def test_every_api_route_needs_the_token(site):
    paths = site.api.get(f"{site.v1}/openapi.json").json()["paths"]
    assert len(paths) >= 6
    site.api.headers.pop("Authorization")
    for path, methods in paths.items():
        for method in methods:
            for headers in ({}, {"Authorization": "Bearer "}, {"Authorization": "Bearer é"}):
                url = site.origin + re.sub(r"\{\w+\}", "1", path)
                assert site.api.request(method, url, headers=headers).status_code == 401, (method, path)


def test_a_ticket_opens_one_address_to_get_for_a_short_while(site, monkeypatch):
    def ticket_for(path):
        return site.origin + site.api.post(f"{site.v1}/tickets", json={"path": path}).json()["url"]

    site.station.missions.add("scan", "Tést & 塔", {})
    url = ticket_for("/api/v1/missions?q=Tést %26 塔&limit=5")
    assert site.station.token not in url
    assert len(requests.get(url, timeout=60).json()["items"]) == 1
    for other in (url.replace("limit=5", "limit=6"), f"{url}&before=9", url.replace("missions", "jobs"), url[:-2]):
        assert requests.get(other, timeout=60).status_code == 401
    assert requests.post(url, timeout=60).status_code == 401
    assert site.api.post(f"{site.v1}/tickets", json={"path": "//other.example/api/v1/"}).status_code == 422
    monkeypatch.setattr(tickets, "LIFE_S", -1)
    assert "has expired" in requests.get(url, timeout=60).json()["message"]


def test_the_socket_needs_the_token(site):
    for auth in (None, {"token": "wrong"}, {"token": ["x"]}):
        with pytest.raises(socketio.exceptions.ConnectionError):
            socketio.Client(reconnection=False).connect(site.origin, auth=auth, transports="polling", wait_timeout=60)
    client = socketio.Client(reconnection=False)
    client.connect(site.origin, headers=dict(site.api.headers), transports="polling", wait_timeout=60)
    assert client.connected
    client.disconnect()


def test_a_foreign_host_or_origin_is_refused_on_the_socket_too(site):
    for path in ("/", "/api/v1/missions", HANDSHAKE):
        assert site.api.get(site.origin + path).status_code == 200
        assert site.api.get(site.origin + path, headers={"Host": "rebound.example"}).status_code == 400
        for origin, status in {site.origin: 200, "http://other.example": 400, "null": 400}.items():
            assert site.api.get(site.origin + path, headers={"Origin": origin}).status_code == status


@pytest.mark.parametrize(
    ("bound", "host", "answered"),
    [
        ("127.0.0.1", "LOCALHOST:8765", True),
        ("127.0.0.1", "[::1]:8765", True),
        ("127.0.0.1", "localhost.rebound.example", False),
        ("127.0.0.1", "192.0.2.7", False),
        ("127.0.0.1", "[", False),
        ("0.0.0.0", "192.0.2.7:8765", True),
        ("0.0.0.0", "rebound.example", False),
        ("Laptop.example", "laptop.example:8765", True),
    ],
)
def test_which_hosts_are_answered(bound, host, answered):
    response = Client(HostCheck(Response("page"), bound)).get("/", environ_overrides={"HTTP_HOST": host})
    assert (response.status_code == 200) == answered


def test_the_token_is_in_the_fragment_and_in_a_private_file_only(site, tmp_path):
    assert site.link == f"{site.origin}/#token={site.station.token}"
    assert site.station.token not in site.api.get(site.origin).text
    assert sys.platform == "win32" or stat.S_IMODE((tmp_path / "token.json").stat().st_mode) == 0o600


def test_a_program_can_choose_the_token(serve, monkeypatch):
    monkeypatch.setenv("MESHPILOT_TOKEN", "a+b/c=")
    site = serve()
    assert site.link.endswith("#token=a%2Bb%2Fc%3D")
    assert requests.get(f"{site.v1}/missions", headers={"Authorization": "Bearer a+b/c="}, timeout=60).ok
