"""The missions of one data folder, and the one flight that may be running."""

import secrets
import threading
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from app.errors import BadInput, MeshpilotError
from app.formats.mission_folder import MAP_DIR
from app.formats.report import REPORT_FILE, REPORT_PAGE
from app.messages import OperatorOrder, Order
from app.missions.scan_history import can_resume
from app.settings import Settings
from app.station.flight import Flight
from app.station.flight_process import SCAN_PROGRAM, find_flight, outcome, start_flight
from app.station.scan_request import REGION_FILE, ScanRequest
from app.station.scene import Scene
from app.station.token import stored_token
from app.store.models import Mission, MissionStatus
from app.store.store import Store, utc_now

# Named one by one, because a mission's folder also holds the key to its flight.
_DOWNLOADS = ("mesh.glb", "cloud.ply", "poses.txt", REPORT_PAGE, REPORT_FILE, REGION_FILE, "*.log", "record/**/*")


class Conflict(MeshpilotError):
    """A sound request that cannot be met in the present state."""


class Station:
    def __init__(self, settings: Settings, scan_program: Sequence[str] = SCAN_PROGRAM) -> None:
        self.settings = settings
        self.flight: Flight | None = None  # The latest, running or not.
        self._scan_program = scan_program
        self._data_dir = settings.data_dir.expanduser().resolve()
        self._only_station = _claim(self._data_dir)
        self.token = settings.token or stored_token(self._data_dir)
        self._store = Store(self._data_dir / "station.sqlite")
        self._starting = threading.Lock()
        self._stopping = False
        self._recover()

    def missions(self) -> list[Mission]:
        return self._store.missions()

    def mission(self, mission_id: int) -> Mission | None:
        return self._store.mission(mission_id)

    def folder(self, mission: Mission) -> Path:
        return self._data_dir / "missions" / mission.folder

    def files(self, mission: Mission) -> dict[str, Path]:
        folder = self.folder(mission)
        paths = [path for pattern in _DOWNLOADS for path in sorted(folder.glob(pattern)) if path.is_file()]
        return {path.relative_to(folder).as_posix(): path for path in paths}

    def start_scan(self, name: str, request: ScanRequest) -> Mission:
        request.check(self.settings)
        with self._starting:
            self._check_free()
            return self._fly(self._store.add(_new_scan(name, request)))

    def resume_scan(self, mission_id: int) -> Mission:
        """Runs the mission's own command again, which flies on in the old map."""
        with self._starting:
            self._check_free()
            mission = self.mission(mission_id)
            if mission is None or not self.can_resume(mission):
                raise Conflict(f"Mission {mission_id} has no flight that ended early to resume. Start a new scan.")
            ScanRequest(**mission.request).check(self.settings)
            return self._fly(self._store.reopen(mission_id))

    def can_resume(self, mission: Mission) -> bool:
        """A try that mapped nothing is not offered: there is nothing to go on from."""
        folder = self.folder(mission)
        ended_early = mission.status in (MissionStatus.PARTIAL, MissionStatus.FAILED) and can_resume(folder)
        return ended_early and any((folder / MAP_DIR).rglob("*.jpg"))

    def live_coverage(self, mission: Mission) -> float | None:
        flight = self.flight
        return flight.scene.coverage if flight and flight.scene.mission_id == mission.id else None

    def running_flight(self) -> Flight | None:
        flight = self.flight
        return flight if flight and not flight.over.is_set() else None

    def order(self, mission_id: int, order: Order) -> None:
        flight = self.running_flight()
        if flight is None or flight.scene.mission_id != mission_id or flight.down.is_set():
            raise Conflict(f"Mission {mission_id} is not flying, so it takes no orders.")
        flight.order(OperatorOrder(order))

    def stop_flying(self, reason: str) -> Flight | None:
        """Starts nothing more, and tells the running flight, if there is one, to land."""
        with self._starting:
            self._stopping = True
        if flight := self.running_flight():
            flight.order(OperatorOrder(Order.LAND, reason))
        return flight

    def close(self) -> None:
        """A running flight goes on, and the next station takes it over."""
        if self.flight:
            self.flight.leave()
        self._store.close()
        self._only_station.release()

    def _check_free(self) -> None:
        if self._stopping:
            raise Conflict("The station is stopping. Start it again to fly.")
        if flight := self.running_flight():
            raise Conflict(f"Mission {flight.scene.mission_id} is still running. Wait for it to end, or land it.")

    def _fly(self, mission: Mission) -> Mission:
        folder = self.folder(mission)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            options = ScanRequest(**mission.request).write_options(folder)
            process = start_flight([*self._scan_program, *options, "--yes"], folder)
        except OSError as error:
            reason = f"The flight could not be started: {error}. Check the disk and the data folder."
            self._store.end(mission.id, outcome(folder, None)[0], reason)  # A resumed one keeps its partial result.
            raise MeshpilotError(reason) from error
        self._watch(mission, process)
        return mission

    def _recover(self) -> None:
        for mission in self.missions():
            if mission.status is MissionStatus.RUNNING:
                if process := find_flight(self.folder(mission)):
                    self._watch(mission, process)
                else:
                    self._store.end(mission.id, *outcome(self.folder(mission), None))

    def _watch(self, mission: Mission, process: psutil.Process) -> None:
        scene = Scene(mission)
        self.flight = Flight(process, self.folder(mission), scene, partial(self._on_exit, mission, process, scene))

    def _on_exit(self, mission: Mission, process: psutil.Process, scene: Scene) -> None:
        status, reason = outcome(self.folder(mission), process)
        try:
            self._store.end(mission.id, status, reason)
        finally:  # Even with a full disk the operator must learn that the flight has gone.
            mission.status, mission.reason, mission.ended_at = status, reason, utc_now()
            scene.show_mission(mission)


def _new_scan(name: str, request: ScanRequest) -> Mission:
    now = utc_now()
    folder = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    return Mission(
        kind="scan", name=name, folder=folder, request=asdict(request), status=MissionStatus.RUNNING, started_at=now
    )


def _claim(data_dir: Path) -> FileLock:
    lock = FileLock(data_dir / "station.lock", blocking=False, thread_local=False)
    try:
        data_dir.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise MeshpilotError(
            f"Another station is using {data_dir}. Use that one, stop it, or choose another --data-dir."
        ) from None
    except OSError as error:
        raise BadInput(f"Cannot write in {data_dir}: {error.strerror}. Choose another --data-dir.") from error
    return lock
