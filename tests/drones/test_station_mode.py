"""Several Tellos on one computer, each with its own address and ports."""

import pytest

from app.drones.interface import DroneState
from app.drones.kinds import kind_of
from app.drones.urls import TelloAddress
from tests.drones.fakes import Bench, ScriptedLink


def connected(sdk, address, state):
    bench = Bench(ScriptedLink(sdk), kind_of(address).driver)
    bench.link.answers["port {} {}".format(*address.ports)], bench.link.state = "ok", state
    bench.run_while(DroneState.CONNECTING)
    return bench


def test_sdk_3_is_told_its_ports_before_its_video_starts_and_again_after_a_stall():
    bench = connected("30", TelloAddress("127.0.0.3", state_port=8891, video_port=11112), {})
    assert bench.drone.state is DroneState.READY
    assert bench.link.sent.index("port 8891 11112") < bench.link.sent.index("streamon")
    bench.link.video_on = False
    bench.run(5.0)
    assert bench.link.sent[-4:] == ["command", "port 8891 11112", "streamoff", "streamon"]


@pytest.mark.parametrize(("ports", "cause"), [((8891, 11112), "cannot fly beside another"), ((), "the firewall")])
def test_an_older_sdk_cannot_move_its_ports(ports, cause):
    bench = connected("20", TelloAddress("127.0.0.3", 8889, *ports), None)
    assert bench.drone.state is DroneState.UNREACHABLE and cause in bench.drone.failure
    assert not any(sent.startswith("port") for sent in bench.link.sent)
