"""corrections.json: what the user changed in a mission's buildings. It is kept apart from what the detector found,
so that a new detection loses none of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from shapely import Polygon

from app.formats.versioned import read_versioned, write_versioned
from app.geometry.buildings import Building, largest_part

CORRECTIONS_FILE = "corrections.json"
_VERSION = 1
_SAME_BUILDING = 0.4  # Intersection over union. Another detection draws the same roof a little differently.
_COVERED = 0.5

Outline = list[tuple[float, float]]  # Its corners, in the units of the mission's buildings.


@dataclass(frozen=True)
class Corrections:
    """An outline that was moved or reshaped is in both lists: as it was, and as it is."""

    drawn: tuple[Outline, ...] = ()
    removed: tuple[Outline, ...] = ()
    revision: int = 0

    def save(self, folder: Path) -> None:
        write_versioned(folder / CORRECTIONS_FILE, self, _VERSION)

    @classmethod
    def load(cls, folder: Path) -> Corrections:
        mend = "Delete it to go back to the buildings as they were found."
        return read_versioned(folder / CORRECTIONS_FILE, cls, _VERSION, mend) or cls()

    def spared(self, found: Sequence[Building]) -> list[Building]:
        """Those that were neither removed nor drawn over."""
        outlines = np.array([building.outline for building in found], object)
        areas, removed = shapely.area(outlines), _polygons(self.removed)
        covered = np.zeros(len(found))
        ours, _, shared = _overlaps(outlines, _polygons(self.drawn))
        np.add.at(covered, ours, shared)
        is_gone = covered > _COVERED * areas
        ours, theirs, shared = _overlaps(outlines, removed)
        is_gone[ours[shared > _SAME_BUILDING * (areas[ours] + shapely.area(removed)[theirs] - shared)]] = True
        return [building for building, gone in zip(found, is_gone, strict=True) if not gone]

    def applied_to(self, found: Sequence[Building]) -> list[Building]:
        drawn = (Building(outline, 1.0) for outline in _polygons(self.drawn) if not outline.is_empty)
        return [*self.spared(found), *drawn]


def outline_of(polygon: Polygon) -> Outline:
    return [(x, y) for x, y in polygon.exterior.coords[:-1]]


def _polygons(outlines: Sequence[Outline]) -> np.ndarray:
    """One that crosses itself is kept as it was drawn, and counts as its largest part."""
    return np.array([largest_part(Polygon(each)) if len(each) > 2 else Polygon() for each in outlines], object)


def _overlaps(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pair that meets, its two indices and the area that it shares."""
    one, other = shapely.STRtree(theirs).query(ours, "intersects")
    return one, other, shapely.area(shapely.intersection(shapely.make_valid(ours[one]), theirs[other]))
