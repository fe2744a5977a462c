"""edits.json: a taped scale and a crop. They never change the result, but name a folder with an edited copy."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from app.formats.report.report_file import REPORT_FILE
from app.formats.versioned import read_versioned, write_versioned
from app.messages import Vector3

EDITS_FILE, EDITED_DIR = "edits.json", "edited"
_VERSION = 1


@dataclass(frozen=True)
class Crop:
    """An upright box. Its corners are in the mission frame turned counter-clockwise by `yaw_deg`."""

    low: Vector3
    high: Vector3
    yaw_deg: float = 0.0

    def scaled(self, factor: float) -> Crop:
        (x0, y0, z0), (x1, y1, z1) = ([factor * each for each in corner] for corner in (self.low, self.high))
        return Crop((x0, y0, z0), (x1, y1, z1), self.yaw_deg)


@dataclass(frozen=True)
class Tape:
    measurement_id: int
    length_m: float
    factor: float  # Metres in one of the result's own units.
    doubt: float  # One standard deviation, as a share of any length.


@dataclass(frozen=True)
class Edits:
    result: str  # Which result they were made on. They do not carry over to another.
    tape: Tape | None = None
    crop: Crop | None = None  # In the result's own units.

    @property
    def factor(self) -> float:
        return self.tape.factor if self.tape else 1.0

    @property
    def revision(self) -> str:
        return _digest(json.dumps(asdict(self)).encode())

    def model_dir(self, folder: Path) -> Path:
        """Where mesh.glb, cloud.ply, poses.txt and the report are, with these edits made."""
        return folder / EDITED_DIR / self.revision if self.tape or self.crop else folder

    def save(self, folder: Path) -> None:
        write_versioned(folder / EDITS_FILE, self, _VERSION)

    @classmethod
    def load(cls, folder: Path) -> Edits:
        report = folder / REPORT_FILE
        result = _digest(report.read_bytes()) if report.is_file() else ""
        edits = read_versioned(folder / EDITS_FILE, cls, _VERSION, "Delete it, then set the scale and the crop again.")
        return edits if edits and edits.result == result else cls(result)


def model_dir(folder: Path) -> Path:
    """Whatever shows or exports a model reads its files from here."""
    return Edits.load(folder).model_dir(folder)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
