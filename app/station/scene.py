"""The present state of one mission, kept once for any number of viewers.

A viewer holds only the number of the last entry that it has, so a slow one costs no memory and skips
what was replaced meanwhile, and a new one gets everything.
"""

import math
import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile

from app.messages import CommandLogged, FlightStatus, MeshChunk, Message, Preview, Vector3
from app.store.models import Mission

_PATH_STEP_M = 0.1


class Lane(StrEnum):
    """Each is delivered at its own pace, so that a backlog of mesh holds up neither state nor video."""

    STATE = "state"
    PREVIEW = "preview"
    MESH = "mesh"


@dataclass(frozen=True)
class PathPoint:
    position_m: Vector3


@dataclass(frozen=True)
class NumberedCommand:
    index: int
    command: CommandLogged


@dataclass(frozen=True)
class Entry:
    number: int
    received_s: float  # On `time.monotonic`.
    content: Message | Mission | PathPoint | NumberedCommand


class Scene:
    def __init__(self, mission: Mission) -> None:
        self.mission_id = mission.id
        self._lock = threading.Lock()
        self._lanes: dict[Lane, dict[Hashable, Entry]] = {lane: {} for lane in Lane}
        self._number = 0
        self._commands = 0
        self._path_end_m: Vector3 | None = None
        self.show_mission(mission)

    def show_mission(self, mission: Mission) -> None:
        self._put(Lane.STATE, "mission", mission)

    def show(self, message: Message) -> None:
        match message:
            case Preview():
                self._put(Lane.PREVIEW, message.slot, message)
            case MeshChunk():
                self._put(Lane.MESH, message.slot, message)
            case CommandLogged():
                self._put(Lane.STATE, ("command", self._commands), NumberedCommand(self._commands, message))
                self._commands += 1
            case _:
                self._put(Lane.STATE, type(message).__name__, message)
        if isinstance(message, FlightStatus) and message.position_m is not None:
            self._extend_path(message.position_m)

    def expect_replay(self) -> None:
        """A new connection to the flight repeats its command log, which must replace the one shown."""
        self._commands = 0

    def since(self, lane: Lane, number: int) -> list[Entry]:
        """The entries newer than `number`, oldest first."""
        with self._lock:
            return list(takewhile(lambda entry: entry.number > number, reversed(self._lanes[lane].values())))[::-1]

    def _extend_path(self, position_m: Vector3) -> None:
        if self._path_end_m is None or math.dist(position_m, self._path_end_m) >= _PATH_STEP_M:
            self._path_end_m = position_m
            self._put(Lane.STATE, ("path", self._number), PathPoint(position_m))

    def _put(self, lane: Lane, key: Hashable, content: Message | Mission | PathPoint | NumberedCommand) -> None:
        with self._lock:
            self._number += 1
            self._lanes[lane].pop(key, None)  # So that each lane stays in the order of its numbers.
            self._lanes[lane][key] = Entry(self._number, time.monotonic(), content)
