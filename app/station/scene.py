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
    FlightStatus,
    FloorPlan,
    MeshChunk,
    Message,
    NetworkView,
    Preview,
    Proposal,
    ScoredStep,
    Vector3,
)
from app.station.control import Holder
from app.store.models import Mission

_PATH_STEP_M = 0.1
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


class Scene:
    def __init__(self, mission: Mission) -> None:
        self.mission_id, self.start, self.kind = mission.id, mission.starts, mission.kind
        self.coverage: float | None = None
        self.status: FlightStatus | None = None
        self.flight_epoch_s = math.inf  # When the flight's clock read 0, on `time.monotonic`.
        self._lock = threading.Lock()
        self._lanes: dict[Lane, dict[Hashable, Entry]] = {lane: {} for lane in Lane}
        self._number = 0
        self._commands = self._scored_steps = 0
        self._after_sticks = False
        self._path_end_m: Vector3 | None = None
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
                # The status that came quickest tells best how the two clocks differ.
                self.flight_epoch_s = min(self.flight_epoch_s, time.monotonic() - message.stamp_s)
                self.status = message
                self._put(Lane.STATE, message.slot, message)
                if message.position_m is not None:
                    self._extend_path(message.position_m)
            case Proposal():
                self._put(Lane.STATE, message.slot, message)
                if message.lapping and message.scored:  # Off a ring, the distance is not the drone's own.
                    self._scored_steps += 1
                    self._put(Lane.STATE, ("reward", self._scored_steps % _TRACED_STEPS), message.scored)
            case _:
                self._put(Lane.STATE, type(message).__name__, message)

    def expect_replay(self) -> None:
        """A new connection to the flight repeats its command log, which must replace the one shown."""
        self._commands, self._after_sticks = 0, False

    def since(self, lane: Lane, number: int) -> list[Entry]:
        """The entries newer than `number`, oldest first."""
        with self._lock:
            return list(takewhile(lambda entry: entry.number > number, reversed(self._lanes[lane].values())))[::-1]

    def _log(self, command: CommandLogged) -> None:
        """Sticks and a TT's range polls come several times a second. A run of sticks shares one line."""
        if _RANGE_POLL.fullmatch(command.text):
            return
        is_sticks = command.direction == "sent" and command.text.startswith("rc ")
        index = self._commands - 1 if is_sticks and self._after_sticks else self._commands
        self._commands, self._after_sticks = index + 1, is_sticks
        self._put(Lane.STATE, ("command", index), NumberedCommand(index, command))

    def _extend_path(self, position_m: Vector3) -> None:
        if self._path_end_m is None or math.dist(position_m, self._path_end_m) >= _PATH_STEP_M:
            self._path_end_m = position_m
            self._put(Lane.STATE, ("path", self._number), PathPoint(position_m))

    def _put(self, lane: Lane, key: Hashable, content: Content) -> None:
        with self._lock:
            self._number += 1
            self._lanes[lane].pop(key, None)  # So that each lane stays in the order of its numbers.
            self._lanes[lane][key] = Entry(self._number, time.monotonic(), content)
