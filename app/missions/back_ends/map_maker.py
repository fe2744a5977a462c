"""Which tracker made a map, so that no other goes on with it and the report can name it."""

from dataclasses import dataclass
from pathlib import Path

from app.formats.report.report_file import Method
from app.formats.versioned import read_versioned, write_versioned
from app.missions.back_ends.choice import DROID, KLT, Choice

_FILE = "tracker.json"
_VERSION = 1


@dataclass(frozen=True)
class MapMaker:
    """Only ever compared and shown. A map may come from an archive, so nothing that it names is loaded."""

    method: Method
    recipe: dict[str, str | None]


def note_maker(map_dir: Path, tracker: Choice) -> None:
    device = "cpu" if tracker.name == KLT else None
    if tracker.name == DROID:
        from app.depth.stereo.gpu import best_device

        device = best_device()
    map_dir.mkdir(parents=True, exist_ok=True)
    write_versioned(map_dir / _FILE, MapMaker(tracker.ran_on(device), tracker.recipe), _VERSION)


def read_maker(map_dir: Path) -> MapMaker:
    """A map that does not say is our own tracker's."""
    stored = read_versioned(map_dir / _FILE, MapMaker, _VERSION, "Delete its folder, and the map is made again.")
    return stored or MapMaker(Choice(KLT).ran_on("cpu"), Choice(KLT).recipe)


def is_made_by(map_dir: Path, tracker: Choice) -> bool:
    return read_maker(map_dir).recipe == tracker.recipe
