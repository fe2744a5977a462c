"""The present state of one mission, kept once for any number of viewers.

A viewer holds only the number of the last entry that it has, so a slow one costs no memory and skips
what was replaced meanwhile, and a new one gets everything.
"""

import math
import re
import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile

from app.messages import (
    CommandLogged,
    Coverage,
    FlightEnded,
    FlightStatus,
    FloorPlan,
    FromDrone,
    MemberStatus,
    MeshChunk,
    Message,
    NetworkView,
    Preview,
    Proposal,
    ScoredStep,
    Vector3,
)
from app.messages.survey import SurveyPicture
from app.station.flights.control import Holder
from app.station.flights.fleet_status import fleet_status
from app.store.models import Mission

_PATH_STEP_M, _FLEET_PATH_STEP_M = 0.1, 1.0
_TRACED_STEPS = 100
_RANGE_POLL = re.compile(r"EXT tof\?|tof \d+")


class Lane(StrEnum):
    """Each is delivered at its own pace, so that a backlog of mesh holds up nothing else."""

    STATE = "state"
    PREVIEW = "preview"
    MESH = "mesh"
    COVERAGE = "coverage"
    MAP = "map"
    VIEWS = "views"


@dataclass(frozen=True)
class PathPoint:
    position_m: Vector3


@dataclass(frozen=True)
class NumberedCommand:
    index: int
    command: CommandLogged


class Deleted:
    """The mission is no more."""


Content = Message | Mission | PathPoint | NumberedCommand | ScoredStep | Holder | Deleted


@dataclass(frozen=True)
class Entry:
    number: int
    received_s: float  # On `time.monotonic`.
    content: Content
    drone: int | None = None  # Of a fleet, if it is one drone's own.


class Scene:
    def __init__(self, mission: Mission) -> None:
        self.mission_id, self.start, self.kind = mission.id, mission.starts, mission.kind
        self.fleet_size = len(mission.request.get("drones", ()))
        self.coverage: float | None = None
        self.status: FlightStatus | None = None
        self.statuses: dict[int, FlightStatus] = {}  # Of a fleet's drones. It is replaced and never changed.
        self.flight_epoch_s = math.inf  # When the flight's clock read 0, on `time.monotonic`.
        self._lock = threading.Lock()
        self._lanes: dict[Lane, dict[Hashable, Entry]] = {lane: {} for lane in Lane}
        self._number = 0
        self._scored_steps = 0
        self._logs: dict[int | None, tuple[int, bool]] = {}  # How many lines, and whether the last is of sticks.
        self._path_ends_m: dict[int | None, Vector3] = {}
        self.show_mission(mission)

    def show_mission(self, mission: Mission) -> None:
        self._put(Lane.STATE, "mission", mission)

    def show_deleted(self) -> None:
        with self._lock:
            self._lanes = {lane: {} for lane in Lane}
        self.coverage = None
        self._put(Lane.STATE, "mission", Deleted())

    def show_holder(self, holder: Holder) -> None:
        self._put(Lane.STATE, "holder", holder)

    @property
    def clock_s(self) -> float | None:
        """The flight's clock now, or a little less."""
        return time.monotonic() - self.flight_epoch_s if self.status else None

    def show(self, message: Message) -> None:
        match message:
            case FromDrone():
                self._show_own(message.message, message.drone)
            case SurveyPicture():
                self.coverage = message.progress
                self._put(Lane.MAP, message.slot, message)
            case Preview():
                self._put(Lane.PREVIEW, message.slot, message)
            case MeshChunk():
                self._put(Lane.MESH, message.slot, message)
            case FloorPlan():
                self._put(Lane.MAP, message.slot, message)
            case NetworkView():
                self._put(Lane.VIEWS, message.slot, message)
            case Coverage():
                self.coverage = message.share if math.isfinite(message.share) else None
                self._put(Lane.COVERAGE, message.slot, message)
            case CommandLogged():
                self._log(message)
            case FlightStatus():
                self._show_status(message)
                if message.position_m is not None:
                    self._extend_path(message.position_m, _PATH_STEP_M)
            case Proposal():
                self._put(Lane.STATE, message.slot, message)
                if message.lapping and message.scored:  # Off a ring, the distance is not the drone's own.
                    self._scored_steps += 1
                    self._put(Lane.STATE, ("reward", self._scored_steps % _TRACED_STEPS), message.scored)
            case _:
                self._put(Lane.STATE, type(message).__name__, message)

    def expect_replay(self) -> None:
        """A new connection to the flight repeats its command log, which must replace the one shown."""
        self._logs = {}

    def since(self, lane: Lane, number: int) -> list[Entry]:
        """The entries newer than `number`, oldest first."""
        with self._lock:
            return list(takewhile(lambda entry: entry.number > number, reversed(self._lanes[lane].values())))[::-1]

    def _show_status(self, status: FlightStatus) -> None:
        # The status that came quickest tells best how the two clocks differ.
        self.flight_epoch_s = min(self.flight_epoch_s, time.monotonic() - status.stamp_s)
        self.status = status
        self._put(Lane.STATE, status.slot, status)

    def _show_own(self, message: Message, drone: int) -> None:
        match message:
            case Preview():
                self._put(Lane.PREVIEW, message.slot, message, drone)
            case CommandLogged():
                self._log(message, drone)
            case FlightStatus():
                self.statuses = {**self.statuses, drone: message}
                self._put(Lane.STATE, message.slot, message, drone)
                self._show_status(fleet_status(self.statuses))
            case MemberStatus():
                self._put(Lane.STATE, message.slot, message, drone)
                self._extend_path(message.position_m, _FLEET_PATH_STEP_M, drone)
            case FlightEnded():
                self._put(Lane.STATE, "ended", message, drone)

    def _log(self, command: CommandLogged, drone: int | None = None) -> None:
        """Sticks and a TT's range polls come several times a second. A run of sticks shares one line."""
        if _RANGE_POLL.fullmatch(command.text):
            return
        is_sticks = command.direction == "sent" and command.text.startswith("rc ")
        lines, after_sticks = self._logs.get(drone, (0, False))
        index = lines - 1 if is_sticks and after_sticks else lines
        self._logs[drone] = index + 1, is_sticks
        self._put(Lane.STATE, ("command", index), NumberedCommand(index, command), drone)

    def _extend_path(self, position_m: Vector3, step_m: float, drone: int | None = None) -> None:
        if drone not in self._path_ends_m or math.dist(position_m, self._path_ends_m[drone]) >= step_m:
            self._path_ends_m[drone] = position_m
            self._put(Lane.STATE, ("path", self._number), PathPoint(position_m), drone)

    def _put(self, lane: Lane, key: Hashable, content: Content, drone: int | None = None) -> None:
        with self._lock:
            self._number += 1
            self._lanes[lane].pop((drone, key), None)  # So that each lane stays in the order of its numbers.
            self._lanes[lane][drone, key] = Entry(self._number, time.monotonic(), content, drone)
