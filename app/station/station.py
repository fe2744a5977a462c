"""One data folder, and the parts that work in it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from app.errors import BadInput, MeshpilotError
from app.settings import Settings
from app.station.aerial.buildings import Buildings
from app.station.aerial.pictures import Pictures
from app.station.flights.current import Flights
from app.station.flights.process import PROGRAM
from app.station.ground.check import GroundCheck
from app.station.jobs.queue import JobQueue
from app.station.missions import Missions
from app.station.plans.kinds import FLIGHT_KINDS
from app.station.plans.request import FlightRequest
from app.station.plans.survey_request import SurveyRequest
from app.station.token import stored_token
from app.station.uploads import Uploads
from app.store.store import Store


class Station:
    def __init__(self, settings: Settings, program: Sequence[str] = PROGRAM) -> None:
        self.settings = settings
        self.data_dir = settings.data_dir.expanduser().resolve()
        self._only_station = _claim(self.data_dir)
        self.token = settings.token or stored_token(self.data_dir)
        self.store = Store(self.data_dir / "station.sqlite")
        self.missions = Missions(self.store, self.data_dir)
        self.ground_check = GroundCheck(self.data_dir, settings, is_flying=self._is_flying)
        self.flights = Flights(self.missions, settings, program, self.ground_check.handed_over)
        self.jobs = JobQueue(self.store, self.missions, self.data_dir, is_flying=self._is_flying)
        self.uploads = Uploads(self.missions, self.jobs)
        self.pictures = Pictures(self.missions, self.jobs)
        self.buildings = Buildings(self.missions, settings)

    def request_from(self, body: Mapping[str, Any]) -> FlightRequest:
        """From a plan that has passed its schema. A survey gets the buildings of the mission that it names."""
        request = FLIGHT_KINDS[body["kind"]].from_body(body, self.settings)
        if isinstance(request, SurveyRequest) and request.buildings_from is not None:
            return replace(request, known_deg=self.buildings.known_deg(request.buildings_from))
        return request

    def close(self) -> None:
        """A running flight goes on, and the next station takes it over."""
        self.jobs.close()
        self.ground_check.release()
        self.flights.close()
        self.store.close()
        self._only_station.release()

    def _is_flying(self) -> bool:
        flight = self.flights.running()
        return flight is not None and not flight.down.is_set()


def _claim(data_dir: Path) -> FileLock:
    lock = FileLock(data_dir / "station.lock", blocking=False, thread_local=False)
    try:
        data_dir.mkdir(0o700, parents=True, exist_ok=True)  # It holds cameras' passwords, and pictures of a home.
        lock.acquire()
    except Timeout:
        raise MeshpilotError(
            f"Another station is using {data_dir}. Use that one, stop it, or choose another --data-dir."
        ) from None
    except OSError as error:
        raise BadInput(f"Cannot write in {data_dir}: {error.strerror}. Choose another --data-dir.") from error
    return lock
