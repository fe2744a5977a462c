"""How far a scan's saved map has got. It is quick to read, and loads none of the tracker."""

import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, is_zipfile

import numpy as np

from app.errors import BadInput
from app.formats.atomic import write_atomically
from app.mapping.sparse_map import MAP_FILE

SAVED_FILE = "landmarks.npz"
_VERSION = 1
CANNOT_FLY_ON = (
    "Only meshpilot's own tracker can take up a map after a landing, and this scan uses another. "
    "Keep the results that it has, or scan again into a new folder."
)


@dataclass(frozen=True)
class Tally:
    flights: int = 0  # The map holds all that these could add.
    next_picture: int = 0
    frames: int = 0  # Offered to the tracker.
    in_metres: bool = False  # Only such a map can be flown on from.
    problem: str | None = None  # Why there is no map at all.
    plugged_in: bool = False  # Made by another tracker than our own, of whose state nothing is kept.

    @property
    def bars_flying_on(self) -> bool:
        """A later flight could not find itself in this map, and to start afresh would throw it away."""
        return self.in_metres and self.plugged_in


def check_can_fly_on(map_dir: Path) -> None:
    if read_tally(map_dir).bars_flying_on:
        raise BadInput(CANNOT_FLY_ON)


def write_tally(
    map_dir: Path, tally: Tally, pictures: Iterable[Path], index: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    """In the same file go an `index` and `arrays` of the tracker's own."""
    names = [picture.relative_to(map_dir).as_posix() for picture in pictures]
    whole, content = {"version": _VERSION, "tally": asdict(tally), "pictures": names, **index}, io.BytesIO()
    np.savez(content, index=json.dumps(whole), **arrays)
    write_atomically(map_dir / SAVED_FILE, content.getvalue())


def read_tally(map_dir: Path) -> Tally:
    """A map with a part missing or cut short counts as none, so that it is made again from the record."""
    try:
        with (map_dir / SAVED_FILE).open("rb") as file, np.load(file) as stored:
            index = json.loads(str(stored["index"]))
        if index["version"] > _VERSION:
            raise BadInput(f"{map_dir} was written by a newer meshpilot. Upgrade to open it.")
        tally = Tally(**index["tally"])
        pictures = (map_dir / name for name in index["pictures"])
        is_whole = is_zipfile(map_dir / MAP_FILE) and all(picture.stat().st_size for picture in pictures)
        return tally if tally.problem or is_whole else Tally()
    except (FileNotFoundError, BadZipFile, EOFError, ValueError, KeyError, TypeError):
        return Tally()
