"""The one flight that may be running: started, commanded, and taken over after a restart."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial

import psutil

from app.errors import Conflict, MeshpilotError
from app.formats.mission_folder import MAP_DIR
from app.messages import OperatorOrder, Order
from app.missions.scan_history import can_resume
from app.settings import Settings
from app.station.control import Control, Holder
from app.station.flight import Flight
from app.station.flight_process import find_flight, outcome, start_flight
from app.station.missions import Missions
from app.station.scan_request import ScanRequest
from app.station.scene import Scene
from app.store.models import Mission, MissionStatus
from app.store.store import utc_now


class Flights:
    def __init__(
        self, missions: Missions, settings: Settings, scan_program: Sequence[str], before_flight: Callable[[], None]
    ) -> None:
        self.latest: Flight | None = None  # Running or not.
        self._missions, self._settings, self._scan_program = missions, settings, scan_program
        self._before_flight = before_flight
        self._starting = threading.Lock()
        self._stopping = False
        self.control = Control(self._show_holder)
        self._recover()

    def start_scan(self, name: str, request: ScanRequest) -> Mission:
        request.check(self._settings)
        with self._starting:
            self._check_free()
            return self._fly(self._missions.add("scan", name, asdict(request)))

    def resume_scan(self, mission_id: int) -> Mission:
        """Runs the mission's own command again, which flies on in the old map."""
        with self._starting:
            self._check_free()
            mission = self._missions.get(mission_id)
            if not self.can_resume(mission):
                raise Conflict(f"Mission {mission_id} has no flight that ended early to resume. Start a new scan.")
            ScanRequest(**mission.request).check(self._settings)
            return self._fly(self._missions.reopen(mission_id))

    def can_resume(self, mission: Mission) -> bool:
        """A try that mapped nothing is not offered: there is nothing to go on from."""
        folder = self._missions.folder(mission)
        ended_early = mission.status in (MissionStatus.PARTIAL, MissionStatus.FAILED) and can_resume(folder)
        return ended_early and any((folder / MAP_DIR).rglob("*.jpg"))

    def live_coverage(self, mission: Mission) -> float | None:
        flight = self.latest
        return flight.scene.coverage if flight and flight.scene.mission_id == mission.id else None

    def running(self) -> Flight | None:
        flight = self.latest
        return flight if flight and not flight.over.is_set() else None

    def order(self, mission_id: int, order: Order) -> None:
        flight = self.running()
        if flight is None or flight.scene.mission_id != mission_id or flight.down.is_set():
            raise Conflict(f"Mission {mission_id} is not flying, so it takes no orders.")
        flight.order(OperatorOrder(order))

    def stop_flying(self, reason: str) -> Flight | None:
        """Starts nothing more, and tells the running flight, if there is one, to land."""
        with self._starting:
            self._stopping = True
        if flight := self.running():
            flight.order(OperatorOrder(Order.LAND, reason))
        return flight

    def close(self) -> None:
        """A running flight goes on, and the next station takes it over."""
        if self.latest:
            self.latest.leave()

    def _show_holder(self, holder: Holder) -> None:
        if self.latest:
            self.latest.scene.show_holder(holder)

    def _check_free(self) -> None:
        if self._stopping:
            raise Conflict("The station is stopping. Start it again to fly.")
        if flight := self.running():
            raise Conflict(f"Mission {flight.scene.mission_id} is still running. Wait for it to end, or land it.")

    def _fly(self, mission: Mission) -> Mission:
        folder = self._missions.folder(mission)
        try:
            self._before_flight()
            folder.mkdir(parents=True, exist_ok=True)
            options = ScanRequest(**mission.request).write_options(folder)
            process = start_flight([*self._scan_program, *options, "--yes"], folder)
        except OSError as error:
            reason = f"The flight could not be started: {error}. Check the disk and the data folder."
            self._missions.end(mission.id, outcome(folder, None)[0], reason)  # A resumed one keeps its partial result.
            raise MeshpilotError(reason) from error
        self._watch(mission, process)
        return mission

    def _recover(self) -> None:
        for mission in self._missions.running():
            if mission.kind == "scan":
                if process := find_flight(self._missions.folder(mission)):
                    self._watch(mission, process)
                else:
                    self._missions.end(mission.id, *outcome(self._missions.folder(mission), None))

    def _watch(self, mission: Mission, process: psutil.Process) -> None:
        scene = Scene(mission)
        self.latest = Flight(
            process, self._missions.folder(mission), scene, partial(self._on_exit, mission, process, scene)
        )

    def _on_exit(self, mission: Mission, process: psutil.Process, scene: Scene) -> None:
        status, reason = outcome(self._missions.folder(mission), process)
        try:
            self._missions.end(mission.id, status, reason)
        finally:  # Even with a full disk the operator must learn that the flight has gone.
            mission.status, mission.reason, mission.ended_at = status, reason, utc_now()
            scene.show_mission(mission)
