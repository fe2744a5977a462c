"""How far a scan's saved map has got. It is quick to read, and loads none of the tracker."""

import json
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, is_zipfile

import numpy as np

from app.errors import BadInput
from app.mapping.sparse_map import MAP_FILE

SAVED_FILE = "landmarks.npz"
VERSION = 1


@dataclass(frozen=True)
class Tally:
    flights: int = 0  # The map holds all that these could add.
    next_picture: int = 0
    frames: int = 0  # Offered to the tracker.
    in_metres: bool = False  # Only such a map can be flown on from.
    problem: str | None = None  # Why there is no map at all.


def read_tally(map_dir: Path) -> Tally:
    """A map with a part missing or cut short counts as none, so that it is made again from the record."""
    try:
        with (map_dir / SAVED_FILE).open("rb") as file, np.load(file) as stored:
            index = json.loads(str(stored["index"]))
        if index["version"] > VERSION:
            raise BadInput(f"{map_dir} was written by a newer meshpilot. Upgrade to open it.")
        tally = Tally(**index["tally"])
        pictures = (map_dir / name for name in index["pictures"])
        is_whole = is_zipfile(map_dir / MAP_FILE) and all(picture.stat().st_size for picture in pictures)
        return tally if tally.problem or is_whole else Tally()
    except (FileNotFoundError, BadZipFile, EOFError, ValueError, KeyError, TypeError):
        return Tally()
