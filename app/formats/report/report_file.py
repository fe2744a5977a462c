"""report.json and report.html: how a job ended, and what can be trusted."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from app.formats.atomic import write_atomically
from app.formats.report.page import render_page
from app.formats.report.plan import ReportPictures
from app.formats.versioned import read_versioned
from app.geometry.geodesy import Origin
from app.geometry.goto_plan import Sensing
from app.messages import ScaleSource, Vector3

REPORT_FILE = "report.json"
REPORT_PAGE = "report.html"
_VERSION = 1

Status = Literal["complete", "partial", "failed"]


@dataclass(frozen=True)
class Filming:
    """How well the footage served the model. The angles are None unless the camera went round a subject."""

    orbit_gap_deg: float | None = None  # The widest arc round the subject with no camera.
    height_spread_deg: float | None = None  # Between the low and the high cameras, as seen from the subject.
    blurred_share: float | None = None  # Of a sample of the keyframes.
    advice: tuple[str, ...] = ()  # What to film again.


@dataclass(frozen=True)
class Method:
    """A tracker, a depth method or a planner, as it ran."""

    name: str
    weights: str | None = None  # The file's name.
    device: str | None = None  # "cpu" or "cuda". A user's class need not say.

    def __str__(self) -> str:
        device = {"cpu": "the CPU", "cuda": "the GPU"}.get(self.device or "", self.device)
        return " ".join(filter(None, [self.name, self.weights and f"with {self.weights}", device and f"on {device}"]))


@dataclass(frozen=True)
class Trip:
    """How a Go to went. Places and lengths are as the drone believed them to be."""

    goal_m: Vector3
    sensing: Sensing
    search: str | None
    arrived: bool = False
    landed_m: Vector3 | None = None
    miss_m: float | None = None  # Over the ground, from there to the goal.
    flown_m: float = 0.0  # Over the ground.
    flown_s: float = 0.0
    flight: int = 0  # Which of the record's flights this tells of, from 1.


@dataclass(frozen=True)
class DroneTally:
    drone: int
    flight: int  # From 1, or 0 for a route that is only planned.
    height_m: float
    seconds: float
    length_m: float  # Over the ground.
    trouble: str | None = None  # Why it dropped out.


@dataclass(frozen=True)
class SurveyTally:
    """What a survey found, and how far it got."""

    is_flown: bool  # Or else only planned.
    area_m2: float = 0.0
    budget_s: float = 0.0
    buildings: int = 0
    sure: int = 0  # Of those, the ones with a confidence of 0.6 or more.
    cells: int = 0
    cells_wanted: int = 0  # Worth a close look.
    cells_left: int = 0  # Of those, the ones that have had none, or that no planned route reaches.
    drones: tuple[DroneTally, ...] = ()


@dataclass(frozen=True)
class Report:
    status: Status
    frames: int = 0
    frames_placed: int = 0
    scale_source: ScaleSource | None = None
    coverage: float | None = None  # 0 to 1; None when there is no target.
    warnings: tuple[str, ...] = ()  # A failure's reason comes first.
    quality: Literal["live", "final"] | None = None
    keyframes: int = 0
    reprojection_px: float | None = None
    points: int = 0
    triangles: int = 0
    size_m: Vector3 | None = None  # The mesh's extent along x, y and z. Dropped when there is no scale.
    scale_doubt: float | None = None  # One standard deviation, as a share of any length.
    origin: Origin | None = None
    origin_source: Literal["gps", "hand"] | None = None
    filled_share: float | None = None  # Of a closed mesh's area, what was not measured.
    tracker: Method | None = None
    depth: Method | None = None  # The one that measured this mesh.
    planner: Method | None = None  # None for an import.
    filming: Filming = Filming()
    seconds: dict[str, float] = field(default_factory=dict)  # By stage, in the run that ended the job.
    goto: Trip | None = None
    survey: SurveyTally | None = None

    def __post_init__(self) -> None:
        if self.scale_source is None:
            object.__setattr__(self, "size_m", None)

    @property
    def units(self) -> str:
        return "metres" if self.scale_source else "arbitrary units (no scale)"

    def save(self, out_dir: Path, pictures: ReportPictures | None = None) -> None:
        """report.json comes last, because its presence says that the job has ended."""
        # A warning may quote a file name that is not valid Unicode.
        write_atomically(out_dir / REPORT_PAGE, render_page(self, pictures).encode(errors="replace"))
        text = json.dumps({"version": _VERSION, **asdict(self)}, indent=2, ensure_ascii=False, allow_nan=False)
        write_atomically(out_dir / REPORT_FILE, f"{text}\n".encode(errors="replace"))

    @classmethod
    def load(cls, out_dir: Path) -> Report | None:
        """None while the job has not ended."""
        return read_versioned(out_dir / REPORT_FILE, cls, _VERSION, "Delete it and run the job again.")
