import pytest

from app.settings import Settings
from app.station.station import Station
from tests.station.helpers import SCRIPTED_FLIGHT, kill_flights


@pytest.fixture
def open_station(tmp_path):
    """Opens stations on one data folder, whose flights are scripted."""
    stations = []

    def open_one():
        stations.append(Station(Settings(data_dir=tmp_path), SCRIPTED_FLIGHT))
        return stations[-1]

    yield open_one
    for station in stations:
        station.close()
    kill_flights(tmp_path)
