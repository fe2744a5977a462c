"""A flight as a program, under the signals and deaths that it must survive."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from app.drones.urls import TelloAddress
from app.errors import MeshpilotError
from app.formats.record.flight_record import read_record
from app.formats.record.summary import summarise
from app.messages import FlightEnded, FlightStatus, OperatorOrder, Order
from app.runtime.operator.flight_link import FlightConnection
from app.runtime.unpiloted.drone_care import drone_lock
from app.sim.links.stepped import SteppedTello
from tests.drones.fakes import free_udp_ports

pytestmark = [pytest.mark.realtime, pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")]


def wait_for(condition):
    deadline_s = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.05)
    return found


@contextmanager
def flight(folder, *options):
    """Yields the supervisor's process and the pilot's, once the pilot is flying."""
    command = [sys.executable, "-m", "tests.runtime.rig", folder, *options]
    root = Path(__file__).parents[2]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=root, start_new_session=True, **pipes) as supervisor:
        stages = []
        try:
            with closing(wait_for(lambda: FlightConnection.open(folder))) as link:
                status, *_ = wait_for(lambda: [each for each in link.receive(0.1) if isinstance(each, FlightStatus)])
            stages = psutil.Process(supervisor.pid).children()
            yield supervisor, psutil.Process(int(status.detail))
            wait_for(lambda: not any(map(is_alive, stages)))
        finally:
            supervisor.kill()
            for stage in filter(is_alive, stages):
                stage.kill()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def last_word(folder):
    return wait_for(lambda: [each for each in read_record(folder / "record") if isinstance(each, FlightEnded)])[
        0
    ].reason


@pytest.fixture
def hovering_tello():
    """A simulated Tello on UDP, without video. It hovers, and its time stands still until it is first spoken to."""
    tello, done = SteppedTello("shed", seed=1, video=False), threading.Event()
    tello.send(b"command", 0.0)
    tello.send(b"takeoff", 0.5)
    tello.receive(9.0)
    state_port, video_port = free_udp_ports(2)
    heard = {}  # When each command first came.

    def serve():
        sender = started_s = None
        while not done.is_set():
            with suppress(TimeoutError):
                command, sender = commands.recvfrom(100)
                started_s = started_s or time.monotonic() - 9.0
                heard.setdefault(command, time.monotonic())
                tello.send(command, time.monotonic() - started_s)
            for datagram in tello.receive(time.monotonic() - started_s) if sender else []:
                commands.sendto(datagram.data, sender if datagram.channel == "reply" else ("127.0.0.1", state_port))

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as commands:
        commands.bind(("127.0.0.1", 0))
        commands.settimeout(0.02)
        server = threading.Thread(target=serve)
        server.start()
        url = f"tello://127.0.0.1:{commands.getsockname()[1]}?state_port={state_port}&video_port={video_port}"
        yield url, lambda: b"land" in heard and tello.truth.landed_s is not None, heard
        done.set()
        server.join()


@pytest.mark.parametrize(("name", "words"), [("SIGINT", "Ctrl-C"), ("SIGTERM", "system"), ("SIGHUP", "terminal")])
def test_a_signal_to_the_whole_group_lands_and_keeps_the_map_with_no_terminal(tmp_path, name, words):
    with flight(tmp_path) as (supervisor, _):
        supervisor.stdout.close()
        os.killpg(supervisor.pid, getattr(signal, name))
        assert supervisor.wait(120) == 0
    assert last_word(tmp_path).startswith("land") and words in last_word(tmp_path)
    assert (tmp_path / "map").exists() and FlightConnection.open(tmp_path) is None


def test_the_supervisor_lands_the_drone_when_the_pilot_is_killed(tmp_path, hovering_tello):
    url, was_landed, heard = hovering_tello
    with flight(tmp_path, url) as (supervisor, pilot):
        pilot.suspend()
        time.sleep(0.1)  # For its last datagram to arrive.
        heard.clear()
        killed_s = time.monotonic()
        pilot.kill()
        assert supervisor.wait(120) == 0
    assert list(heard)[:2] == [b"rc 0 0 0 0", b"stop"] and heard[b"rc 0 0 0 0"] - killed_s < 0.5
    assert was_landed() and "The drone was landed" in last_word(tmp_path) and (tmp_path / "map").exists()


def test_the_pilot_lands_the_drone_when_the_supervisors_group_is_killed(tmp_path, hovering_tello):
    url, was_landed, _ = hovering_tello
    with flight(tmp_path, url) as (supervisor, _):
        os.killpg(supervisor.pid, signal.SIGKILL)
    assert was_landed() and "supervisor died" in last_word(tmp_path) and (tmp_path / "map").exists()


@pytest.mark.parametrize("node", ["tracker", "mapper", "planner", "recorder"])
def test_a_killed_stage_sends_the_drone_home_and_leaves_a_record_that_reads(tmp_path, node):
    with flight(tmp_path, "", node) as (supervisor, _):
        wait_for(lambda: summarise(tmp_path / "record").pictures)
        os.kill(int((tmp_path / f"{node}.pid").read_text()), signal.SIGKILL)
        reason = supervisor.communicate(timeout=120)[1].decode()
    assert f"return: The {node} stopped: its process ended with status -9" in reason
    assert summarise(tmp_path / "record").is_whole == (node != "recorder")


def test_land_is_on_the_wire_within_100_ms_with_every_core_busy(tmp_path, hovering_tello):
    url, _, heard = hovering_tello
    with flight(tmp_path, url), closing(FlightConnection.open(tmp_path)) as link, ExitStack() as busy:
        for _ in range(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()):
            busy.callback(busy.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"])).kill)
        time.sleep(0.5)
        pressed_s = time.monotonic()
        link.send(OperatorOrder(Order.LAND))
        wait_for(lambda: b"land" in heard)
    assert heard[b"land"] - pressed_s < 0.1


def test_one_flight_at_a_time_has_a_drone():
    with (
        drone_lock(TelloAddress("127.0.0.1", 1)),
        drone_lock(TelloAddress("127.0.0.1", 2)),
        pytest.raises(MeshpilotError, match="Another flight is using the drone at localhost"),
        drone_lock(TelloAddress("localhost", 1)),
    ):
        pass
    with drone_lock(TelloAddress("127.0.0.1", 1)):
        pass
