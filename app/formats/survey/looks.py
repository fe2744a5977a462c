"""What a survey's detector saw in each picture, laid on the ground. A flight's file only ever grows."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from app.errors import BadInput
from app.messages import Vector3

_VERSION = 1

Ring = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Sighting:
    ring_m: Ring  # Where the rays through its outline meet the level of take-off.
    confidence: float
    is_cut: bool  # By the picture's edge.


@dataclass(frozen=True)
class Look:
    drone: int
    camera_m: Vector3
    footprint_m: Ring
    is_close: bool  # From the drone's own layer, and not from the high pass.
    sightings: tuple[Sighting, ...] = ()


_READER = TypeAdapter(Look)


def append_look(path: Path, look: Look) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps({"version": _VERSION, **asdict(look)}, separators=(",", ":"), allow_nan=False) + "\n")


def read_looks(path: Path) -> Iterator[Look]:
    """A last line that a kill cut short is left out."""
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            try:
                stored = json.loads(line)
                if stored["version"] > _VERSION:
                    raise BadInput(f"{path} was written by a newer meshpilot. Upgrade to open it.")
                yield _READER.validate_python(stored)
            except (ValueError, KeyError, TypeError) as error:
                if line.endswith(b"\n") and line.strip():
                    raise BadInput(f"Line {number} of {path} is damaged. Delete that line.") from error
