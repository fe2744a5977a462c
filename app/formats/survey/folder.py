"""A survey's files. It holds only paths, so that any process may have one."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from app.errors import BadInput
from app.formats.atomic import write_atomically
from app.formats.mission.folder import MAP_DIR
from app.formats.routes import read_routes, write_routes
from app.formats.survey.buildings_file import BUILDINGS_FILE, read_buildings, write_buildings
from app.formats.survey.corrections import Corrections, outline_of
from app.formats.survey.looks import Look, read_looks
from app.formats.survey.state import FlightLog, Mount, Mounts, Scope, Setup
from app.formats.versioned import read_versioned, write_versioned
from app.geometry.arrays import Floats
from app.geometry.buildings import SURE, Building
from app.geometry.geodesy import Takeoff

_VERSION = 1
_SCOPE_FILE, _PLAN_FILE, _KNOWN_FILE, _BACKDROP_FILE = "survey.json", "plan.geojson", "known.geojson", "backdrop.jpg"
_PUBLISHED_FILE, _PUBLISHING_FILE = "published.geojson", "publishing.geojson"
_UNCHANGED = 0.97  # Intersection over union. A GIS may round the corners as it saves.
_MEND = "Give a new folder as --out."


@dataclass(frozen=True)
class SurveyFolder:
    root: Path

    @property
    def is_survey(self) -> bool:
        return self._kept(_SCOPE_FILE).exists()

    @property
    def backdrop_path(self) -> Path:
        return self._kept(_BACKDROP_FILE)

    def setup(self) -> Setup:
        if (scope := read_versioned(self._kept(_SCOPE_FILE), Scope, _VERSION, _MEND)) is None:
            raise BadInput(f"{self.root} holds no survey. Give the folder that was a survey's --out.")
        stored = read_routes(self._kept(_PLAN_FILE))
        return Setup(stored.takeoff, stored.plan, scope)

    def save_setup(self, setup: Setup) -> None:
        write_routes(self._kept(_PLAN_FILE), [], setup.plan, setup.frame)
        write_versioned(self._kept(_SCOPE_FILE), setup.scope, _VERSION)

    def known_deg(self) -> list[Building] | None:
        """The buildings from before any flight: the user's own, or those of the user's picture."""
        return read_buildings(self._kept(_KNOWN_FILE)) if self._kept(_KNOWN_FILE).exists() else None

    def save_known(self, buildings_deg: Sequence[Building]) -> None:
        write_buildings(self._kept(_KNOWN_FILE), buildings_deg)

    def logs(self) -> list[FlightLog]:
        """Of each flight that left the ground."""
        paths = (self._kept(f"flight-{number}.json") for number in itertools.count(1))
        logs = (read_versioned(path, FlightLog, _VERSION, _MEND) for path in paths)
        return list(filter(None, itertools.takewhile(bool, logs)))

    def save_log(self, flight: int, log: FlightLog) -> None:
        write_versioned(self._kept(f"flight-{flight}.json"), log, _VERSION)

    def mounts(self, flight: int) -> tuple[Mount, ...]:
        """Of the drones that looked down."""
        stored = read_versioned(self._kept(f"cameras-{flight}.json"), Mounts, _VERSION, _MEND)
        return stored.mounts if stored else ()

    def save_mounts(self, flight: int, mounts: Sequence[Mount]) -> None:
        write_versioned(self._kept(f"cameras-{flight}.json"), Mounts(tuple(mounts)), _VERSION)

    def looks_path(self, flight: int) -> Path:
        return self._kept(f"looks-{flight}.jsonl")

    def looks(self) -> Iterator[Look]:
        for path in map(self.looks_path, range(1, len(self.logs()) + 1)):
            yield from read_looks(path) if path.exists() else ()

    def publish(self, found_m: Sequence[Building], frame: Takeoff) -> list[Building]:
        """Writes buildings.geojson, with the user's edits of it and corrections in the dashboard. Gives them back."""
        buildings_deg = all_moved(found_m, frame.to_earth)
        for corrections in (self._edits(), Corrections.load(self.root)):
            buildings_deg = corrections.applied_to(buildings_deg)
        write_buildings(self._kept(_PUBLISHING_FILE), buildings_deg)
        write_atomically(self.root / BUILDINGS_FILE, self._kept(_PUBLISHING_FILE).read_bytes())
        self._kept(_PUBLISHING_FILE).replace(self._kept(_PUBLISHED_FILE))
        return all_moved(buildings_deg, frame.to_mission)

    def _edits(self) -> Corrections:
        """Takes in what differs between buildings.geojson and our own copy of it."""
        edits, path = Corrections.load(self._kept("")), self.root / BUILDINGS_FILE
        copies = [copy for copy in map(self._kept, (_PUBLISHED_FILE, _PUBLISHING_FILE)) if copy.exists()]
        if not (copies and path.exists()) or path.read_bytes() in (copy.read_bytes() for copy in copies):
            return edits
        ours, theirs = read_buildings(copies[0]), read_buildings(path)
        gone, new = _missing(ours, theirs), _missing(theirs, ours)
        earlier = [Building(shapely.Polygon(outline), 1.0) for outline in edits.drawn]
        drawn = _missing(earlier, [replace(each, confidence=1.0) for each in gone])
        drawn += [each for each in new if each.confidence >= SURE or not _twins([each], gone, outline_only=True)]
        removed = (*edits.removed, *(outline_of(each.outline) for each in gone))
        edits = Corrections(tuple(outline_of(each.outline) for each in drawn), removed, edits.revision + 1)
        edits.save(self._kept(""))
        return edits

    def _kept(self, name: str) -> Path:
        return self.root / MAP_DIR / name


def all_moved(buildings: Sequence[Building], there_from_here: Callable[[Floats], Floats]) -> list[Building]:
    """As `Building.moved`, in one call."""
    outlines = shapely.transform(np.array([building.outline for building in buildings], object), there_from_here)
    return [Building(outline, building.confidence) for outline, building in zip(outlines, buildings, strict=True)]


def _missing(buildings: Sequence[Building], others: Sequence[Building]) -> list[Building]:
    twins = _twins(buildings, others)
    return [building for index, building in enumerate(buildings) if index not in twins]


def _twins(buildings: Sequence[Building], others: Sequence[Building], outline_only: bool = False) -> set[int]:
    """The indices of those that are among the others."""
    ours, theirs = (np.array([each.outline for each in group], object) for group in (buildings, others))
    ones, twos = shapely.STRtree(theirs).query(ours, "intersects")
    pairs = ours[ones], theirs[twos]
    is_alike = shapely.area(shapely.intersection(*pairs)) > _UNCHANGED * shapely.area(shapely.union(*pairs))
    return {
        one
        for one, two in zip(ones[is_alike].tolist(), twos[is_alike].tolist(), strict=True)
        if outline_only or abs(buildings[one].confidence - others[two].confidence) < 0.01
    }
