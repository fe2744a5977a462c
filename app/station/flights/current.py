"""The one flight that may be running: started, commanded, and taken over after a restart."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial

import psutil

from app.errors import BadInput, Conflict, MeshpilotError
from app.messages import FlightEnded, OperatorOrder, Order, StickInput
from app.settings import Settings
from app.station.flights.connection import Flight
from app.station.flights.control import SCRIPT, Control, Holder
from app.station.flights.process import FINISH_PROGRAM, find_flight, outcome, start_flight
from app.station.flights.scene import Scene
from app.station.leftovers import clear_after_flight
from app.station.missions import Missions
from app.station.plans.kinds import FLIGHT_KINDS, request_of
from app.station.plans.offered_back_ends import back_end_options, offered_trackers
from app.station.plans.request import FlightRequest
from app.store.models import Mission, MissionStatus
from app.store.store import utc_now

_FOR_ANYONE = (Order.HOLD, Order.LAND)  # Stopping is always safe.
_FINAL = (Order.LAND, Order.EMERGENCY)
_NOT_WHOLE = (MissionStatus.PARTIAL, MissionStatus.FAILED)


class Flights:
    def __init__(
        self,
        missions: Missions,
        settings: Settings,
        program: Sequence[str],
        handed_over: Callable[[str], AbstractContextManager[None]],
    ) -> None:
        """`handed_over` frees the drone with this URL for a flight, or raises."""
        self.latest: Flight | None = None  # Running or not.
        self.control = Control(self._show_holder)
        self._missions, self._settings, self._program = missions, settings, program
        self._handed_over = handed_over
        self._starting = threading.Lock()
        self._stopping = False
        self._recover()

    def start(self, name: str, request: FlightRequest, client: str | None = None) -> Mission:
        """The `client` gets control."""
        request.check(self._settings)
        with self._starting:
            self._check_free()
            with self._handed_over(request.drone):
                return self._run(self._missions.add(request.kind, name, request.stored()), request, client)

    def resume(self, mission_id: int, client: str | None = None) -> Mission:
        """Runs the mission's own command again. A scan or a survey flies on, and a Go to starts afresh."""
        with self._starting:
            self._check_free()
            mission = self._missions.get(mission_id)
            if not self._can_fly_on(mission):
                raise Conflict(f"Mission {mission_id} has no flight that ended early to resume. Start a new one.")
            if not self.can_resume(mission):
                raise Conflict(f"Mission {mission_id} has a flight that its map lacks. Make its mesh first.")
            request = request_of(mission)
            request.check(self._settings)
            with self._handed_over(request.drone):
                return self._run(self._missions.reopen(mission_id), request, client)

    def finish(self, mission_id: int) -> Mission:
        """Makes the results that the mission's process did not live to make. Nothing flies."""
        with self._starting:
            self._check_free()
            if not self.can_finish(self._missions.get(mission_id)):
                raise Conflict(f"Mission {mission_id} has no flight that its results lack.")
            return self._run(self._missions.reopen(mission_id), None, None)

    def can_resume(self, mission: Mission) -> bool:
        folder = self._missions.folder(mission)
        return self._can_fly_on(mission) and not FLIGHT_KINDS[mission.kind].must_finish_first(folder)

    def can_finish(self, mission: Mission) -> bool:
        return _ended_early(mission) and FLIGHT_KINDS[mission.kind].can_finish(self._missions.folder(mission))

    def live_coverage(self, mission: Mission) -> float | None:
        flight = self.latest
        return flight.scene.coverage if flight and flight.scene.mission_id == mission.id else None

    def running(self) -> Flight | None:
        flight = self.latest
        return flight if flight and not flight.over.is_set() else None

    def flying(self, mission_id: int) -> Flight:
        """This, and all that commands the drone, touches neither the database nor the disk."""
        flight = self.running()
        if flight is None or flight.scene.mission_id != mission_id or flight.down.is_set():
            raise Conflict(f"Mission {mission_id} is not flying, so it takes no orders.")
        return flight

    def order(self, mission_id: int, order: Order, client: str = SCRIPT, drone: int | None = None) -> None:
        """To one `drone` of a fleet, or else to all."""
        if self.running() is None:
            with self._starting:  # If the mission is being resumed, the order is for that flight.
                pass
        if order in _FINAL and (landed := self._landed(mission_id)) and order in landed.given:
            return  # The page sends it by two ways, and the slower has not failed.
        flight = self.flying(mission_id)
        if drone is not None and not 1 <= drone <= flight.scene.fleet_size:
            raise BadInput(f"Mission {mission_id} has no drone {drone} in a fleet. Leave `drone` out.")
        if order is Order.MANUAL and not (flight.scene.status and flight.scene.status.steerable):
            raise Conflict("The sticks can be taken only after the opening climb, and before the drone turns for home.")
        if order not in _FOR_ANYONE:
            self.control.require(client)
        flight.order(OperatorOrder(order), drone)

    def steer(self, mission_id: int, sticks: StickInput, client: str) -> None:
        """Sticks that were still on their way at the landing are dropped."""
        if not self._landed(mission_id):
            flight = self.flying(mission_id)
            self.control.require(client)
            flight.steer(sticks)

    def stop_flying(self, reason: str) -> Flight | None:
        """Starts nothing more, and tells any running flight to land. A drone with GPS comes home first."""
        with self._starting:
            self._stopping = True
        if (flight := self.running()) and not flight.down.is_set():
            flight.order(OperatorOrder(Order.LAND, reason, automatic=True))
        return flight

    def forget(self, mission_id: int) -> None:
        """The mission has been deleted, so pages must let go of its scene."""
        if (flight := self.latest) and flight.scene.mission_id == mission_id and flight.over.is_set():
            flight.scene.show_deleted()

    def close(self) -> None:
        """A running flight goes on, and the next station takes it over."""
        if self.latest:
            self.latest.leave()

    def _landed(self, mission_id: int) -> Flight | None:
        flight = self.latest
        return flight if flight and flight.scene.mission_id == mission_id and flight.down.is_set() else None

    def _can_fly_on(self, mission: Mission) -> bool:
        kind = FLIGHT_KINDS.get(mission.kind)
        return bool(kind and mission.status in kind.resumed_from and kind.can_fly_on(self._missions.folder(mission)))

    def _show_holder(self, holder: Holder) -> None:
        if flight := self.running():
            flight.scene.show_holder(holder)

    def _check_free(self) -> None:
        if self._stopping:
            raise Conflict("The station is stopping. Start it again to fly.")
        if flight := self.running():
            raise Conflict(f"Mission {flight.scene.mission_id} is still running. Wait for it to end, or land it.")

    def _run(self, mission: Mission, request: FlightRequest | None, client: str | None) -> Mission:
        """With no `request`, it only makes the results."""
        folder = self._missions.folder(mission)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if request:
                command = [*self._program, request.kind, *request.write_options(folder), "--yes"]
            else:
                command = [*FINISH_PROGRAM, *self._finish_options(mission)]
            process = start_flight(command, folder)
        except (OSError, ValueError) as error:
            reason = f"The flight could not be started: {error}. Check the disk and the data folder."
            self._missions.end(mission.id, outcome(folder, None)[0], reason)  # A resumed one keeps its partial result.
            raise MeshpilotError(reason) from error
        flight = self._watch(mission, process, client)
        if request is None:
            flight.hear(FlightEnded(0.0, flew=True, completed=True, reason=""))  # Until the process says how.
        return mission

    def _finish_options(self, mission: Mission) -> list[str]:
        """A mission from another station may have used a tracker that this one lacks. Its map serves all the same."""
        tracker, depth = mission.request.get("tracker"), mission.request.get("depth")
        return back_end_options(tracker if tracker in offered_trackers(self._settings) else None, depth)

    def _recover(self) -> None:
        for mission in self._missions.running():
            if mission.kind in FLIGHT_KINDS:
                if process := find_flight(self._missions.folder(mission)):
                    self._watch(mission, process, None)
                else:
                    self._missions.end(mission.id, *outcome(self._missions.folder(mission), None))

    def _watch(self, mission: Mission, process: psutil.Process, client: str | None) -> Flight:
        scene = Scene(mission)
        self.latest = Flight(
            process, self._missions.folder(mission), scene, partial(self._on_exit, mission, process, scene)
        )
        self.control.give(client)
        return self.latest

    def _on_exit(self, mission: Mission, process: psutil.Process, scene: Scene) -> None:
        clear_after_flight(folder := self._missions.folder(mission))
        status, reason = outcome(folder, process)
        try:
            self._missions.end(mission.id, status, reason)
        finally:  # Even with a full disk the operator must learn that the flight has gone.
            mission.status, mission.reason, mission.ended_at = status, reason, utc_now()
            scene.show_mission(mission)


def _ended_early(mission: Mission) -> bool:
    return mission.kind in FLIGHT_KINDS and mission.status in _NOT_WHOLE
