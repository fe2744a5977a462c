import os
import signal
import subprocess
import sys
import threading

import pytest
import requests

from app.errors import Conflict, MeshpilotError
from app.formats.record.flight_record import Recorder
from app.messages import FlightEnded, FlightStatus, MeshChunk, Order, Phase
from app.runtime.operator.flight_link import FlightConnection
from app.settings import Settings
from app.sim.scenes.catalogue import SCENE_NAMES, build_scene
from app.sim.scenes.scene import outline_of
from app.station.flights.process import find_flight, is_alive
from app.station.flights.scene import Lane, NumberedCommand
from app.station.plans.scan_request import ScanRequest, default_region
from app.station.simulation.scenes import SCENES, TARGETS
from app.web.server import listen
from tests.station.helpers import LATE_DRONE, REFUSING_DRONE, eventually, scan_request, shown

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")


def flying(station):
    mission = station.flights.start("Shed", scan_request())
    eventually(lambda: shown(station, MeshChunk, Lane.MESH))
    return mission


def ended(station, mission):
    eventually(station.flights.latest.over.is_set)
    return station.missions.get(mission.id)


def test_a_flight_takes_orders_and_ends_with_its_report(open_station):
    station = open_station()
    mission = flying(station)
    with pytest.raises(Conflict, match="still running"):
        station.flights.start("Another", scan_request())

    station.flights.order(mission.id, Order.HOLD)
    eventually(lambda: shown(station, FlightStatus)[0].phase is Phase.HOLDING)
    station.flights.order(mission.id, Order.RETURN)

    assert ended(station, mission).status == "complete"
    assert "region area 12.0" in station.missions.files(mission)["flight.log"].read_text()
    with pytest.raises(Conflict, match="not flying"):
        station.flights.order(mission.id, Order.LAND)


def test_land_pressed_before_the_flight_listens_still_reaches_it(open_station):
    station = open_station()
    mission = station.flights.start("Shed", scan_request())
    station.flights.order(mission.id, Order.LAND)
    mission = ended(station, mission)
    assert (mission.status, mission.reason) == ("partial", "The operator asked")


def test_land_reaches_a_flight_to_which_the_station_never_connects(open_station, monkeypatch):
    monkeypatch.setattr(FlightConnection, "open", lambda _: None)
    station = open_station()
    mission = station.flights.start("Shed", scan_request())
    station.flights.order(mission.id, Order.LAND)
    assert ended(station, mission).reason == "The operator asked"


def test_land_pressed_while_a_resume_is_under_way_is_for_the_new_flight(open_station, monkeypatch):
    station = open_station()
    mission = station.flights.start("Shed", scan_request(LATE_DRONE))
    station.flights.order(mission.id, Order.LAND)
    find_flight_soon(station, mission).kill()
    ended(station, mission)
    pressing = threading.Thread(target=station.flights.order, args=(mission.id, Order.LAND))
    monkeypatch.setattr(station.flights, "_can_fly_on", lambda _: True)
    monkeypatch.setattr(ScanRequest, "check", lambda *_: (pressing.start(), pressing.join(0.2)))
    station.flights.resume(mission.id)
    pressing.join()
    assert station.flights.latest.given == {Order.LAND}


def test_a_flight_that_never_got_its_land_order_is_not_left_to_take_off(open_station):
    station = open_station()
    flight = find_flight_soon(station, station.flights.start("Shed", scan_request(LATE_DRONE)))
    station.flights.stop_flying("Ctrl-C was pressed")
    with pytest.raises(Conflict, match="stopping"):
        station.flights.start("Another", scan_request())
    station.close()
    eventually(lambda: not is_alive(flight), timeout_s=30)


def find_flight_soon(station, mission):
    return eventually(lambda: find_flight(station.missions.folder(mission)))


def test_a_flight_that_refuses_ends_with_its_own_line(open_station):
    station = open_station()
    mission = ended(station, station.flights.start("Shed", scan_request(REFUSING_DRONE)))
    assert (mission.status, mission.reason) == ("failed", "The drone does not answer. Join its Wi-Fi.")
    assert not station.flights.can_resume(mission)


def test_a_resumed_flight_that_is_killed_is_not_blamed_on_the_first_and_can_be_resumed_again(open_station):
    station = open_station()
    mission = station.flights.start("Shed", scan_request())
    station.flights.order(mission.id, Order.LAND)
    ended(station, mission)
    station.flights.resume(mission.id)
    find_flight_soon(station, mission).kill()
    mission = ended(station, mission)
    assert (mission.status, mission.starts, station.flights.can_resume(mission)) == ("partial", 2, True)
    assert "left no report" in mission.reason


def test_a_killed_flight_ends_as_failed_and_frees_the_station(open_station):
    station = open_station()
    mission = station.flights.start("Shed", scan_request(LATE_DRONE))
    find_flight_soon(station, mission).kill()
    mission = ended(station, mission)
    assert mission.status == "failed"
    assert "left no report" in mission.reason
    assert station.flights.start("Again", scan_request(LATE_DRONE)).id == mission.id + 1


def test_a_restarted_station_takes_over_the_flight_with_its_scene_and_token(open_station):
    first = open_station()
    mission = flying(first)
    first.close()

    second = open_station()
    assert second.token == first.token
    assert eventually(lambda: shown(second, NumberedCommand))[0].command.text == "takeoff"
    eventually(lambda: shown(second, MeshChunk, Lane.MESH))
    second.flights.order(mission.id, Order.RETURN)
    assert ended(second, mission).status == "complete"


def test_a_flight_that_died_while_no_station_ran_is_failed_at_the_next_start(open_station):
    first = open_station()
    mission = first.flights.start("Shed", scan_request(LATE_DRONE))
    flight = find_flight_soon(first, mission)
    first.close()
    flight.kill()
    eventually(lambda: not is_alive(flight))
    second = open_station()
    assert second.missions.get(mission.id).status == "failed"
    assert second.flights.running() is None


def test_a_scan_that_died_while_meshing_is_finished_without_flying(open_station):
    station = open_station()
    mission = flying(station)
    assert not station.flights.can_finish(mission)
    folder = station.missions.folder(mission)
    Recorder(folder / "record").step([FlightEnded(9.0, True, True, "The scan is complete.")], 9.0)
    find_flight_soon(station, mission).kill()
    mission = ended(station, mission)
    assert (station.flights.can_finish(mission), station.flights.can_resume(mission)) == (True, False)

    station.flights.finish(mission.id)
    with pytest.raises(Conflict, match="not flying"):
        station.flights.order(mission.id, Order.RESUME)
    assert not station.flights.stop_flying("Ctrl-C was pressed").given  # An order left waiting would end the process.
    assert ended(station, mission).reason.endswith("The flight ended before mapping began.")  # It has no picture.
    assert station.missions.files(mission)["flight.log"].read_text().count("region area") == 1


@pytest.mark.parametrize("flew", [True, False])
def test_a_flight_that_the_map_lacks_bars_a_resume_and_a_try_on_the_ground_does_not(open_station, flew):
    station = open_station()
    mission = station.flights.start("Shed", scan_request())
    station.flights.order(mission.id, Order.LAND)
    mission = ended(station, mission)
    folder = station.missions.folder(mission)
    Recorder(folder / "record").step([FlightEnded(9.0, True, False, "The battery is low.")], 9.0)
    for path in (folder / "record" / "log.jsonl", folder / "report.json"):
        os.utime(path, (1e9, 1e9))
    Recorder(folder / "record" / "flight-2").step([FlightEnded(9.0, flew, False, "The battery is low.")], 9.0)
    assert (station.flights.can_finish(mission), station.flights.can_resume(mission)) == (flew, not flew)
    if flew:
        with pytest.raises(Conflict, match="Make its mesh first"):
            station.flights.resume(mission.id)


def test_a_data_folder_has_one_station(open_station):
    open_station()
    with pytest.raises(MeshpilotError, match="Another station is using"):
        open_station()


def serve(data_dir, port=0):
    command = [sys.executable, "-m", "app", "serve", "--port", str(port), "--data-dir", str(data_dir)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@pytest.fixture
def serve_during_flight(open_station, tmp_path):
    """`meshpilot serve`, once it has taken over a scripted flight."""
    station = open_station()
    mission = flying(station)
    station.close()
    with serve(tmp_path) as server:
        address, token = server.stdout.readline().split()[-1].split("#token=")
        listed = requests.get(f"{address}api/v1/missions", headers={"Authorization": f"Bearer {token}"}, timeout=60)
        assert [one["status"] for one in listed.json()["items"]] == ["running"]
        yield server, mission
        server.kill()


@posix_only
@pytest.mark.parametrize(("name", "reason"), [("SIGTERM", "The system asked"), ("SIGINT", "Ctrl-C")])
def test_stopping_serve_lands_the_drone(serve_during_flight, open_station, name, reason):
    server, mission = serve_during_flight
    server.send_signal(getattr(signal, name))
    assert "Landing the drone" in server.communicate(timeout=90)[0]
    assert server.returncode == 1
    assert open_station().missions.get(mission.id).reason.startswith(reason)


@posix_only
def test_a_killed_station_leaves_the_drone_flying(serve_during_flight, open_station):
    server, _ = serve_during_flight
    server.kill()
    server.wait()
    station = open_station()
    assert eventually(lambda: shown(station, FlightStatus))[0].phase is Phase.SCANNING


def test_a_port_in_use_is_one_line(tmp_path):
    with listen("127.0.0.1", 0) as taken, serve(tmp_path, taken.getsockname()[1]) as server:
        [line] = server.communicate(timeout=90)[0].splitlines()
    assert "Choose another --port" in line
    assert server.returncode == 2


def test_the_station_knows_the_simulators_scenes_and_takes_a_file(open_station, tmp_path):
    assert set(SCENES) == set(SCENE_NAMES)
    (tmp_path / "my hut.glb").touch()
    scan_request(f"sim:{tmp_path / 'my hut.glb'}").check(open_station().settings)


@pytest.mark.parametrize("name", TARGETS)
def test_a_scenes_default_region_fits_its_target_and_can_be_flown(name):
    request = ScanRequest(f"sim:{name}", default_region(f"sim:{name}"), 3.0, None)
    request.check(Settings())
    region_m = request.lay_out(Settings()).estimate.plan.region_m
    target_m = outline_of(build_scene(name, seed=0).target)
    assert region_m.contains(target_m)
    assert region_m.exterior.distance(target_m) < 1
