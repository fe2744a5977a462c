"""Each cause against the simulator, over real UDP. The clock is made up, so that waiting costs nothing."""

import os
import socket
import time
from contextlib import ExitStack, closing
from dataclasses import replace

import av
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.drones.interface import Datagram
from app.drones.light import DIM_PCT, brightness_pct
from app.drones.network import firewall_mend
from app.drones.tello.link import TelloLink
from app.drones.tello.watch import TelloWatch
from app.drones.urls import TelloAddress
from app.flight.safety.rules import Limits
from app.runtime.unpiloted.diagnosis import diagnose
from app.runtime.unpiloted.findings import first_fault, is_settled
from app.sim.faults.catalogue import parse_fault
from app.sim.links.stepped import SteppedTello
from app.sim.links.unrendered import UnrenderedTello
from app.sim.options import Model, SimOptions
from app.station.ground.examination import examine

LIMITS = Limits(ceiling_m=6.0, reserve_pct=25.0)
HARMLESS = {b"command", b"sdk?", b"hardware?", b"EXT tof?", b"streamon", b"streamoff"}


def udp_socket():
    bound = socket.socket(type=socket.SOCK_DGRAM)
    bound.bind(("127.0.0.1", 0))
    bound.settimeout(30)
    return bound


def free_address():
    with udp_socket() as drone, udp_socket() as state, udp_socket() as video:
        return TelloAddress("127.0.0.1", *(each.getsockname()[1] for each in (drone, state, video)))


def url_of(address):
    return f"tello://{address.host}:{address.port}?state_port={address.state_port}&video_port={address.video_port}"


class Bench:
    """A simulated drone and a watch, joined by the live link. Each datagram has arrived before the clock moves on."""

    def __init__(self, stack, *faults, rendered=False, blocked=(), **options):
        options = SimOptions(faults=tuple(map(parse_fault, faults)), **options)
        self.drone = (SteppedTello if rendered else UnrenderedTello)("shed", 1, options=options)
        stack.callback(self.drone.close)
        self.blocked, self.now_s, self.sent = set(blocked), 0.0, []
        self._socket = stack.enter_context(udp_socket())
        self.address = replace(free_address(), port=self._socket.getsockname()[1])
        self._ports = {"state": self.address.state_port, "video": self.address.video_port}
        self._link = TelloLink(self.address, lambda: self.now_s)
        self._watch = stack.enter_context(closing(TelloWatch(self, self.address, 0.0)))

    def send(self, data, now_s):
        self._link.send(data, now_s)
        heard, (_, self._ports["reply"]) = self._socket.recvfrom(2048)
        self.sent.append(heard)
        if "commands" not in self.blocked:
            self.drone.send(heard, now_s)

    def receive(self, now_s):
        arrived = []
        for datagram in self.drone.receive(now_s):
            if datagram.channel not in self.blocked:
                self._socket.sendto(datagram.data, ("127.0.0.1", self._ports[datagram.channel]))
                deadline_s = time.monotonic() + 30
                while not (got := self._link.receive(now_s)):
                    assert time.monotonic() < deadline_s
                    time.sleep(0)
                arrived += got
        return arrived

    def close(self):
        self._link.close()

    def after(self, seconds, plan_minutes=None):
        for _ in range(round(seconds * 10)):
            self.now_s += 0.1
            self._watch.poll(self.now_s)
        assert set(self.sent) <= {*HARMLESS, b"port %d %d" % self.address.ports}
        return {each.name: each for each in diagnose(self._watch.readings(self.now_s), LIMITS, plan_minutes)}


@pytest.fixture
def bench():
    with ExitStack() as stack:
        yield lambda *faults, **options: Bench(stack, *faults, **options)


def faults_of(findings):
    return [name for name, finding in findings.items() if finding.verdict == "fault"]


def test_a_sound_drone_passes_until_its_video_is_damaged(bench):
    site = bench(rendered=True, fps=7, model=Model.TELLO)
    findings = site.after(3.5)
    assert {finding.verdict for finding in findings.values()} == {"good"}
    assert findings["heat"].value == "48 °C, idle 0:03"
    site.blocked.add("video")
    site.after(0.2)
    site.blocked.clear()
    assert "damaged on the way" in site.after(0.8)["video"].cause


def test_the_wrong_wifi_is_told_from_a_drone_that_is_off_and_both_mend_themselves(bench, monkeypatch):
    site = bench(blocked=["commands"])
    with monkeypatch.context() as unplugged:
        elsewhere = {
            name: [own for own in owns if own.address != "127.0.0.1"] for name, owns in psutil.net_if_addrs().items()
        }
        unplugged.setattr(psutil, "net_if_addrs", lambda: elsewhere)
        findings = site.after(6)
    assert faults_of(findings) == ["wifi"] and "not on the drone's Wi-Fi" in findings["wifi"].cause
    assert is_settled(findings.values())
    findings = site.after(2)
    assert faults_of(findings) == ["answer"] and "Switch it on" in findings["answer"].mend
    site.blocked.clear()
    assert site.after(3)["telemetry"].verdict == "good"


@pytest.mark.parametrize(
    ("blocked", "faults"),
    [(["state"], ["telemetry"]), (["video"], ["video"]), (["state", "video"], ["telemetry", "video"])],
)
def test_a_firewall_is_named_with_the_ports_to_open(bench, blocked, faults):
    site = bench(blocked=blocked)
    findings = site.after(11)
    blamed = [name for name in faults_of(findings) if "firewall" in findings[name].cause]
    assert blamed == faults and str(site.address.video_port) in findings[faults[0]].line


@pytest.mark.parametrize(("system", "tool"), [("linux", "ufw"), ("darwin", "systempreferences"), ("win32", "netsh")])
def test_each_system_has_its_own_mend_for_a_firewall(system, tool):
    assert tool in firewall_mend(free_address(), system)[1]


def test_an_unactivated_drone_is_sent_to_the_phone_app(bench):
    findings = bench("unactivated").after(2)
    assert faults_of(findings) == ["commands"] and is_settled(findings.values())
    assert "never activated" in findings["commands"].cause and "phone app" in findings["commands"].mend


@pytest.mark.parametrize(
    ("charge_pct", "minutes", "verdict"),
    [(30, None, "fault"), (60, None, "good"), (60, 2, "good"), (60, 4, "warning"), (100, 9, "good")],
)
def test_the_battery_is_weighed_against_a_take_off_and_the_plan(bench, charge_pct, minutes, verdict):
    assert bench(battery_pct=charge_pct).after(1, minutes)["battery"].verdict == verdict


def test_heat_warns_then_bars_the_flight_then_explains_the_silence(bench):
    site = bench("hot-start", fps=5)
    assert site.after(2)["heat"].verdict == "warning"
    assert site.after(11)["heat"].line.startswith("The drone is too hot to fly, at 90 °C")
    assert "switched off from heat" in first_fault(site.after(16).values()).cause


def test_gaps_in_the_telemetry_are_a_poor_link(bench):
    telemetry = bench("telemetry-intermittent").after(11)["telemetry"]
    assert telemetry.verdict == "warning" and "link is poor" in telemetry.cause


def test_a_drone_in_the_air_is_sent_nothing_so_that_it_lands_by_itself(bench):
    site = bench(fps=5)
    site.after(1)
    site.drone.send(b"takeoff", site.now_s)
    site.blocked.add("video")  # On the ground, this would have the stream restarted.
    site.after(3)
    site.sent.clear()
    assert "not on the ground" in site.after(9)["stance"].cause and site.sent == []


def test_a_port_in_use_is_named_with_its_program_and_tried_again():
    with udp_socket() as drone, udp_socket() as taken:
        address = replace(free_address(), port=drone.getsockname()[1], video_port=taken.getsockname()[1])
        with closing(examine(url_of(address))) as examination:
            fault = first_fault(diagnose(next(examination)[0], LIMITS))
            assert fault.cause.startswith(f"UDP port {address.video_port} is in use by")
            assert f"(process {os.getpid()})" in fault.cause
            taken.close()
            assert first_fault(diagnose(next(examination)[0], LIMITS)) is None


@given(st.lists(st.sampled_from([b"ok", b"30", b"RMTT", b"error", b"tof 99", b"takeoff", b"", b"\xcc"]), max_size=30))
def test_no_reply_draws_a_command_that_could_start_the_motors(replies):
    class Link:
        def send(self, data, now_s):
            assert data in {*HARMLESS, b"port 8890 11111"}

        def receive(self, now_s):
            return [Datagram("reply", replies.pop(), now_s)] if replies else []

    watch = TelloWatch(Link(), TelloAddress("127.0.0.1"), 0.0)
    for step in range(32):
        watch.poll(0.3 * step)
        diagnose(watch.readings(0.3 * step), LIMITS)


def test_a_real_tello_in_a_lit_room_has_light_enough(shared_data):
    with av.open(shared_data("tello_h264") / "stream.h264") as video:
        assert brightness_pct(next(video.decode()).to_ndarray(format="rgb24")) > DIM_PCT
