from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.drones.urls import SimulatedDrone, TelloAddress, parse_drone_url
from app.errors import BadInput


@pytest.mark.parametrize(
    ("url", "drone"),
    [
        ("tello://192.168.10.1", TelloAddress("192.168.10.1", 8889, 8890, 11111)),
        (" Tello://localhost:9000/?state_port=1&video_port=2 ", TelloAddress("localhost", 9000, 1, 2)),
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


def test_mavlink_is_refused_by_name():
    with pytest.raises(BadInput, match="MAVLink drones are not supported"):
        parse_drone_url("mavlink:udp:127.0.0.1:14550")


@given(st.text("ab1:/?&=[]@#%_ \x00é"))
def test_any_text_is_an_address_or_bad_input(text):
    with suppress(BadInput):
        assert parse_drone_url(f"tello://{text}").host
