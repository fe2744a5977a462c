"""coverage.json: a finished model's surface as small patches, each with a grade."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from app.formats.atomic import write_atomically
from app.formats.versioned import read_versioned
from app.messages import Grade, Vector3

COVERAGE_FILE = "coverage.json"
WEAK_PHOTOS, GOOD_PHOTOS = 3, 6  # The fewest that give a patch each grade, where photos are counted.
_VERSION = 1


@dataclass(frozen=True)
class Patch:
    point: Vector3
    normal: Vector3
    grade: Grade


@dataclass(frozen=True)
class CoverageFile:
    """In the result's own units. Only a target's patches can stand for surface that the mesh lacks."""

    basis: Literal["target", "photos"]
    patch_width: float
    patches: tuple[Patch, ...]

    def save(self, folder: Path) -> None:
        text = json.dumps({"version": _VERSION, **asdict(self)}, separators=(",", ":"), allow_nan=False)
        write_atomically(folder / COVERAGE_FILE, text.encode())

    @classmethod
    def load(cls, folder: Path) -> CoverageFile | None:
        return read_versioned(folder / COVERAGE_FILE, cls, _VERSION, "Delete it and run the job again.")
