from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.drones.mavlink.address import Connection, CorrectionSource, MavlinkAddress
from app.drones.sharing import with_own_ports
from app.drones.urls import SimulatedDrone, TelloAddress, parse_drone_url, without_login
from app.errors import BadInput


@pytest.mark.parametrize(
    ("url", "drone"),
    [
        ("tello://192.168.10.1", TelloAddress("192.168.10.1", 8889, 8890, 11111)),
        (" Tello://localhost:9000/?state_port=1&video_port=2 ", TelloAddress("localhost", 9000, 1, 2)),
        ("sim:shed?model=PX4", SimulatedDrone("shed", "px4")),
        ("sim:shed", SimulatedDrone("shed")),
        (r"sim:C:\my scenes\塔#1?.glb", SimulatedDrone(r"C:\my scenes\塔#1?.glb")),
    ],
)
def test_good_urls(url, drone):
    assert parse_drone_url(url) == drone


@pytest.mark.parametrize(
    "url",
    [
        *("", "shed", "sim:", "192.168.10.1", "tello:", "tello://", "tello://h:0", "tello://h:70000", "tello://h:x"),
        *("tello://[::1]", "tello://h?port=1", "tello://h?state_port=", "tello://h?video_port=8890", "tello://h/path"),
    ],
)
def test_bad_urls(url):
    with pytest.raises(BadInput):
        parse_drone_url(url)


@pytest.mark.parametrize(
    ("text", "connection"),
    [
        ("udp:127.0.0.1:14550", ("udpin", "127.0.0.1", 14550)),
        ("udpout://localhost:14580", ("udpout", "localhost", 14580)),
        ("TCP:127.0.0.1:5760", ("tcp", "127.0.0.1", 5760)),
        ("serial:/dev/ttyUSB0:115200", ("serial", "/dev/ttyUSB0", 115200)),
        ("/dev/serial/by-path/pci-0000:00:14.0-port0", ("serial", "/dev/serial/by-path/pci-0000:00:14.0-port0", 57600)),
        ("COM3,921600", ("serial", "COM3", 921600)),
    ],
)
def test_mavlink_connections(text, connection):
    assert parse_drone_url(f"mavlink:{text}") == MavlinkAddress(Connection(*connection))


def test_a_mavlink_url_keeps_a_cameras_own_query_and_shows_no_password():
    rtsp = "rtsp://me:p%40ss@localhost/live?channel=1&subtype=0"
    address = parse_drone_url(f"mavlink:udpin:127.0.0.1:1?video={rtsp}&fov=82.5&rtcm=ntrip://me:p%26w@localhost/BASE")
    assert (address.video.url, str(address.video), address.fov_deg) == (rtsp, "rtsp://localhost:554", 82.5)
    assert address.corrections == CorrectionSource(Connection("tcp", "localhost", 2101), "BASE", "me:p&w")


@pytest.mark.parametrize(
    "query",
    [
        "video=rtsp://me:se@cret@localhost/live&rtcm=ntrip://me:secret@localhost/BASE",
        "rtcm=ntrip%3A%2F%2Fme%3Asecret%40localhost%2FBASE",
        "video=rtsp://localhost/live?channel=1&password=secret",
    ],
)
def test_a_url_without_its_logins_still_names_the_drone(query):
    url = without_login(f"mavlink:udpin:127.0.0.1:1?{query}&fov=80")
    assert "cret" not in url and "localhost" in url and parse_drone_url(url).fov_deg == 80


@pytest.mark.parametrize(
    "text",
    [
        *("", "flight.tlog", "./a.elf", "udpin:14550", "udpin:h:0", "mcast:", "serial:loop://", "/dev/../a.txt"),
        *(f"tcp:h:1?{query}" for query in ("video=file:///a", "video=a.sdp", "video=udp://h", "fov=nan", "fov=0")),
        *(f"tcp:h:1?{query}" for query in ("system=255", "cam=a", "camera=a&fov=70", "rtcm=a", "tilt=1&tilt=2")),
    ],
)
def test_bad_mavlink_urls(text):
    with pytest.raises(BadInput):
        parse_drone_url(f"mavlink:{text}")


@given(st.sampled_from(["", "tcp:h:1?video=", "tcp:h:1?rtcm=ntrip://"]), st.text("udp1²:/?&=[]@#%_ \x00é"))
def test_any_text_is_a_mavlink_address_or_bad_input(start, text):
    with suppress(BadInput):
        assert parse_drone_url(f"mavlink:{start}{text}").host


def shared(*urls):
    return with_own_ports([parse_drone_url(url) for url in urls])


def test_each_tello_of_a_fleet_gets_ports_that_no_other_drone_has():
    fleet = shared("tello://127.0.0.2", "tello://127.0.0.3", "mavlink:udpin:127.0.0.1:8891", "tello://127.0.0.4")
    assert [fleet[at].ports for at in (0, 1, 3)] == [(8890, 11111), (8892, 11113), (8893, 11114)]


@pytest.mark.parametrize(
    ("urls", "cause"),
    [
        (["tello://127.0.0.1", "tello://localhost"], "cannot be told apart"),
        (["tello://127.0.0.2?state_port=9000", "tello://127.0.0.3?state_port=9001"], "UDP port 11111"),
        (["mavlink:udpin:127.0.0.1:14550?system=1", "mavlink:udp:127.0.0.1:14550?system=2"], "link of its own"),
        (["mavlink:tcp:127.0.0.1:1?video=5600", "mavlink:tcp:127.0.0.1:2?video=rtp://:5600"], "UDP port 5600"),
    ],
)
def test_drones_that_would_share_a_port_are_refused(urls, cause):
    with pytest.raises(BadInput, match=f"Drones 1 and 2 .*{cause}"):
        shared(*urls)


@given(st.text("ab1:/?&=[]@#%_ \x00é"))
def test_any_text_is_an_address_or_bad_input(text):
    with suppress(BadInput):
        assert parse_drone_url(f"tello://{text}").host
