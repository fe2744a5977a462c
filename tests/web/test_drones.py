"""The ground check, doctor and a flight, each against one simulated drone that stands in the dark."""

import io
import socket
import sys
from contextlib import closing

import pytest
from PIL import Image

from app.cli.commands import doctor
from app.cli.main import main
from app.drones.tello.driver import TelloDriver
from app.drones.urls import TelloAddress, parse_tello_url
from app.errors import Conflict
from app.flight.pilot import Pilot
from app.formats.sites.scan_site import circle_region
from app.geometry.scan_plan import ScanPlan
from app.messages import FlightEnded
from app.runtime.unpiloted.drone_care import check_answers, drone_lock
from app.sim.faults.catalogue import Fault
from app.sim.links.stepped import SteppedTello
from app.sim.options import SimOptions
from app.station.ground import check as ground_check
from app.station.simulation.simulator import running_simulator
from tests.station.helpers import eventually


@pytest.fixture(scope="module")
def dark_drone():
    with running_simulator("shed", 1, options=["--fps=5", "--fault=dark", "--fault=fan"]) as url:
        yield url


@pytest.fixture
def run_doctor(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["meshpilot", "doctor", *arguments])
        return main(), *capsys.readouterr()

    monkeypatch.setenv("MESHPILOT_PORT", "0")
    monkeypatch.setattr(doctor, "_WATCH_S", 0.0)
    return run


def test_the_station_measures_a_drone_keeps_it_to_itself_and_lets_go(site, dark_drone, run_doctor, monkeypatch):
    drone = f"{site.v1}/drone"
    assert site.api.get(f"{drone}/picture").status_code == 204
    assert site.api.put(drone, json={"drone": "sim:nowhere"}).status_code == 422
    assert site.api.put(drone, json={"drone": dark_drone}).json()["drone"] == dark_drone
    picture = eventually(lambda: site.api.get(f"{drone}/picture").content)
    assert Image.open(io.BytesIO(picture)).size == (960, 720)
    status = site.api.get(drone).json()
    assert not status["ready"] and [check["name"] for check in status["checks"] if check["verdict"] == "fault"] == [
        "light"
    ]

    refusal = site.post_mission(drone=dark_drone)
    assert (refusal.status_code, refusal.json()["detail"]) == (409, {"check": "light"})
    assert site.api.get(f"{site.v1}/missions").json()["items"] == []

    code, _, complaint = run_doctor("--drone", dark_drone)  # With a data folder of its own.
    assert code == 1 and "another station is connected" in complaint
    with pytest.raises(Conflict), drone_lock(parse_tello_url(dark_drone)):
        pass

    monkeypatch.setattr(ground_check, "UNASKED_S", 0.0)
    eventually(lambda: is_free(dark_drone))
    assert site.api.get(drone).json()["drone"] is None


def is_free(url):
    try:
        with drone_lock(parse_tello_url(url)):
            return True
    except Conflict:
        return False


def test_doctor_names_the_dark(dark_drone, run_doctor):
    code, report, complaint = run_doctor("--drone", dark_drone)
    assert code == 1 and "FAIL  light" in report and "ok    battery" in report
    assert complaint.startswith("meshpilot: It is too dark") and complaint.count("\n") == 1


def test_doctor_without_a_drone_checks_the_computer_and_sends_nothing(run_doctor, monkeypatch, tmp_path):
    monkeypatch.setattr(socket.socket, "sendto", lambda *_: pytest.fail("It sent a datagram"))
    monkeypatch.setattr(TelloAddress, "state_port", 0)
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        monkeypatch.setattr(TelloAddress, "video_port", taken.getsockname()[1])
        code, _, complaint = run_doctor()
    assert code == 1 and "is in use by" in complaint
    code, report, complaint = run_doctor()
    assert (code, complaint) == (0, "") and "OpenGL" in report and "--drone" in report
    (tmp_path / "file").touch()
    assert "Cannot write in" in run_doctor("--data-dir", str(tmp_path / "file" / "data"))[2]
    assert run_doctor("--drone", "127.0.0.1")[:2] == (2, "")


def test_a_flight_gets_the_ports_and_bars_a_new_link(site, dark_drone):
    drone = f"{site.v1}/drone"
    with site.station.ground_check.handed_over("sim:shed"):
        assert site.api.get(drone).json()["flying"]
    site.api.put(drone, json={"drone": dark_drone})
    eventually(lambda: site.api.get(f"{drone}/picture").content)
    assert site.post_mission().status_code == 201
    assert is_free(dark_drone)
    check_answers(parse_tello_url(dark_drone), print)
    assert site.api.get(drone).json()["flying"]
    assert site.api.put(drone, json={"drone": dark_drone}).status_code == 409


def test_the_pilot_itself_stays_down_in_the_dark():
    with closing(SteppedTello("shed", 1, options=SimOptions(fps=5, faults=(Fault("dark"),)))) as link:
        pilot = Pilot(TelloDriver(link), ScanPlan(circle_region("6,0,2")))
        said = [message for step in range(100) for message in pilot.step([], step / 20)]
    assert isinstance(said[-1], FlightEnded) and "too dark" in said[-1].reason and link.truth.takeoff_s is None


def test_a_camera_file_needs_its_absolute_path(site):
    answer = site.api.put(f"{site.v1}/drone", json={"drone": "mavlink:udpin:127.0.0.1:1?camera=camera.json"})
    assert (answer.status_code, "absolute path" in answer.json()["message"]) == (422, True)
