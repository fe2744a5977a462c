"""journey.json: where a Go to was to fly, the path that it flew, and the map that it made on the way."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from app.formats.record.flight_record import Recorder
from app.formats.sites.bounds import rings_of
from app.formats.versioned import read_versioned, write_versioned
from app.geometry.aircraft import PALM_SIZED, Aircraft
from app.geometry.geodesy import Origin, Takeoff
from app.geometry.goto_plan import GotoPlan, Sensing
from app.messages import Cell, FlightEnded, FlightStatus, FloorPlan, KeyPoint, KeyPoints, Message, Phase, Vector3

JOURNEY_FILE = "journey.json"
_VERSION = 1
_SAVE_EVERY_S = 2.0
_PATH_STEP_M = 0.25  # A hovering drone's jitter is no part of the way flown.
_DIGITS = {str(cell.value) for cell in Cell}

Ring = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class StoredFloorPlan:
    origin_m: tuple[float, float]
    cell_m: float
    rows: tuple[str, ...]  # Row i holds a digit for each j: the `Cell` that starts at `origin_m + cell_m * (i, j)`.

    def __post_init__(self) -> None:
        if self.cell_m <= 0 or len(set(map(len, self.rows))) != 1 or not set() < set("".join(self.rows)) <= _DIGITS:
            raise ValueError("This is not a grid of cells.")

    @classmethod
    def of(cls, plan: FloorPlan) -> StoredFloorPlan:
        rows = tuple(row.tobytes().decode() for row in plan.cells.astype(np.uint8) + ord("0"))
        return cls((float(plan.origin_m[0]), float(plan.origin_m[1])), float(plan.cell_m), rows)

    def message(self) -> FloorPlan:
        cells = np.frombuffer("".join(self.rows).encode(), np.uint8) - ord("0")
        return FloorPlan(self.origin_m, self.cell_m, cells.reshape(len(self.rows), -1))


@dataclass(frozen=True)
class Journey:
    goal_m: Vector3
    sensing: Sensing
    search: str | None  # A rig plans no path.
    fence_m: Ring
    no_fly_m: Sequence[Sequence[Ring]] = ()  # Each zone's outline, then its holes.
    takeoff: Takeoff | None = None  # As the user placed it on the map.
    path_m: tuple[Vector3, ...] = ()  # Where the pilot believed the drone to be.
    landed_m: Vector3 | None = None  # None if the pilot did not see the landing.
    flown_s: float = 0.0
    key_points: tuple[KeyPoint, ...] = ()
    floor_plan: StoredFloorPlan | None = None
    aircraft: Aircraft = PALM_SIZED
    gps: Origin | None = None  # The take-off point, if the drone's receiver placed the region.

    @classmethod
    def planned(cls, plan: GotoPlan, sensing: Sensing, search: str | None, takeoff: Takeoff | None) -> Journey:
        zones_m = [rings_of(zone_m) for zone_m in plan.no_fly_m]
        return cls(
            plan.goal_m,
            sensing,
            search,
            rings_of(plan.fence_m)[0],
            zones_m,
            takeoff,
            aircraft=plan.aircraft,
            gps=plan.gps,
        )

    @property
    def flown_m(self) -> float:
        """Over the ground."""
        return shapely.LineString([(0, 0), (0, 0), *(point_m[:2] for point_m in self.path_m)]).length

    def save(self, folder: Path) -> None:
        write_versioned(folder / JOURNEY_FILE, self, _VERSION)

    @classmethod
    def load(cls, folder: Path) -> Journey | None:
        """From a result folder, or from one flight's record. None if that is not a Go to's."""
        mend = "Replace it with its copy: there is one beside report.json, and one in the flight's record."
        return read_versioned(folder / JOURNEY_FILE, cls, _VERSION, mend)


class JourneyRecorder:
    """A Go to's recorder. Beside the record it keeps the journey so far, so that a kill loses only its last seconds."""

    def __init__(self, folder: Path, first_picture: int, planned: Journey) -> None:
        self._recorder = Recorder(folder, first_picture)
        self._folder, self._journey = folder, planned
        self._floor_plan: FloorPlan | None = None
        self._saved_s = -math.inf
        planned.save(folder)

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        self._recorder.step(inbox, now_s)
        for message in inbox:
            match message:
                case FlightStatus():
                    self._follow(message)
                case KeyPoints():
                    self._journey = replace(self._journey, key_points=message.points)
                case FloorPlan() if message.cells.size:
                    self._floor_plan = message
        if inbox and (now_s >= self._saved_s + _SAVE_EVERY_S or any(isinstance(each, FlightEnded) for each in inbox)):
            self._saved_s = now_s
            floor_plan = StoredFloorPlan.of(self._floor_plan) if self._floor_plan else None
            with suppress(PermissionError):  # Windows refuses while a reader has the file open.
                replace(self._journey, floor_plan=floor_plan).save(self._folder)
        return []

    def _follow(self, status: FlightStatus) -> None:
        path_m = self._journey.path_m
        if status.position_m is not None:
            x_m, y_m, z_m = (round(float(each_m), 3) for each_m in status.position_m)
            if not path_m or status.phase is Phase.LANDED or math.dist(path_m[-1], (x_m, y_m, z_m)) >= _PATH_STEP_M:
                path_m += ((x_m, y_m, z_m),)
        landed_m = path_m[-1] if path_m and status.phase is Phase.LANDED else None
        self._journey = replace(self._journey, path_m=path_m, landed_m=landed_m, flown_s=round(status.airborne_s, 1))
