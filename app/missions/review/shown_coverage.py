"""A result's stored coverage, rescaled and cropped as its model is."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.formats.mission.coverage_file import GOOD_PHOTOS, WEAK_PHOTOS, CoverageFile
from app.formats.mission.edits import Edits
from app.meshing.cropping import inside
from app.messages import Grade

_LABELS = {
    "target": ("Unseen", "Weak", "Good"),
    "photos": (f"Under {WEAK_PHOTOS}", f"{WEAK_PHOTOS} to {GOOD_PHOTOS - 1}", f"{GOOD_PHOTOS} or more photos"),
}


@dataclass(frozen=True)
class Graded:
    grade: str
    label: str
    patches: list[list[float]]  # A centre and a normal each.


@dataclass(frozen=True)
class ShownCoverage:
    basis: str | None
    patch_width: float | None
    grades: list[Graded]


def shown_coverage(folder: Path) -> ShownCoverage:
    stored, edits = CoverageFile.load(folder), Edits.load(folder)
    if stored is None:
        return ShownCoverage(None, None, [])
    rows = np.array([(*patch.point, *patch.normal, patch.grade) for patch in stored.patches]).reshape(-1, 7)
    rows = rows[inside(rows[:, :3], edits.crop)] if edits.crop else rows
    rows[:, :3] *= edits.factor
    labels = _LABELS[stored.basis]
    grades = [Graded(grade.name.lower(), labels[grade], rows[rows[:, 6] == grade, :6].tolist()) for grade in Grade]
    return ShownCoverage(stored.basis, edits.factor * stored.patch_width, grades)
