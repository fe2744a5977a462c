"""What a survey keeps in its map/ folder, so that it can be finished or flown on. All is in the survey's frame."""

from dataclasses import dataclass

from app.geometry.camera import Camera
from app.geometry.geodesy import Takeoff
from app.geometry.survey_plan import SurveyPlan
from app.messages import Vector3


@dataclass(frozen=True)
class Scope:
    is_mapped: bool  # The buildings were known before any flight, so that no cell needs a first look.
    unreachable: tuple[int, ...]  # Cells.


@dataclass(frozen=True)
class Setup:
    """As the last flight had it."""

    frame: Takeoff
    plan: SurveyPlan
    scope: Scope


@dataclass(frozen=True)
class Stint:
    """One drone's part in one flight."""

    drone: int
    height_m: float  # Of its layer.
    track_m: tuple[Vector3, ...]  # From its pad, as it believed it flew.
    seconds: float
    trouble: str | None  # Why it dropped out.
    is_down: bool


@dataclass(frozen=True)
class Mount:
    """One drone's camera, as a replay must know it."""

    drone: int
    camera: Camera
    gimbal: bool
    tilt_down_rad: float


@dataclass(frozen=True)
class Mounts:
    mounts: tuple[Mount, ...]


@dataclass(frozen=True)
class FlightLog:
    stints: tuple[Stint, ...]
    passed: tuple[int, ...]  # The cells that count as done though no picture shows them: a Tello cannot look down.
    has_work_left: bool
