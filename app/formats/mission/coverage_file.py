"""coverage.json: a finished model's surface as small patches, each with a grade."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from app.formats.versioned import read_versioned, write_versioned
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
        write_versioned(folder / COVERAGE_FILE, self, _VERSION)

    @classmethod
    def load(cls, folder: Path) -> CoverageFile | None:
        return read_versioned(folder / COVERAGE_FILE, cls, _VERSION, "Delete it and run the job again.")
