"""measurements.json: what the user measured on a result, in its own units, so that a new scale changes none."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from app.formats.versioned import read_versioned, write_versioned
from app.messages import Vector3

MEASUREMENTS_FILE = "measurements.json"
_VERSION = 1

Kind = Literal["distance", "height", "area", "volume"]


@dataclass(frozen=True)
class Stored:
    id: int
    kind: Kind
    name: str
    points: tuple[Vector3, ...]
    value: float
    deviation: float  # One standard deviation, apart from the scale's.
    note: str | None
    scale_doubt: float | None  # The result's own, or None if it has no scale.
    result: str  # As in `Edits`.


@dataclass(frozen=True)
class MeasurementFile:
    items: tuple[Stored, ...] = ()
    next_id: int = 1

    def save(self, folder: Path) -> None:
        write_versioned(folder / MEASUREMENTS_FILE, self, _VERSION)

    @classmethod
    def load(cls, folder: Path) -> MeasurementFile:
        return read_versioned(folder / MEASUREMENTS_FILE, cls, _VERSION, "Move it away to measure afresh.") or cls()
