import tempfile

import pytest

from app.drones.urls import TelloAddress
from app.errors import Conflict
from app.missions.flying.run import _SPARE_FILE
from app.runtime.operator.flight_link import LINK_FILE
from app.runtime.unpiloted.drone_care import drone_lock
from app.station.flights.process import find_flight
from app.station.ground.link import GroundLink
from tests.station.helpers import eventually, scan_request


@pytest.fixture
def locks(tmp_path_factory, monkeypatch):
    """A temporary folder with the file of a lock that has been let go."""
    folder = tmp_path_factory.mktemp("locks")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with drone_lock(TelloAddress("127.0.0.1", 1)):
        return folder


def test_a_killed_flight_leaves_no_scratch_and_a_drone_in_use_stays_locked(open_station, locks):
    station = open_station()
    folder = station.missions.folder(station.flights.start("Shed", scan_request()))
    eventually((folder / LINK_FILE).exists)
    (folder / _SPARE_FILE).touch()
    with drone_lock(in_use := TelloAddress("127.0.0.1", 2)):
        find_flight(folder).kill()
        eventually(station.flights.latest.over.is_set)
        assert [path.name for path in locks.iterdir()] == ["meshpilot-drone-127.0.0.1-2.lock"]
        with pytest.raises(Conflict), drone_lock(in_use):
            pass
    assert not (folder / LINK_FILE).exists() and not (folder / _SPARE_FILE).exists()


def test_a_check_on_the_ground_leaves_no_lock(locks):
    GroundLink("no drone").close()
    assert not list(locks.iterdir())
