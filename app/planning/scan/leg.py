"""A scan is a row of legs. Each says where it would like to fly next, as if nothing stood in the way."""

from dataclasses import dataclass
from typing import Protocol

from app.geometry.arrays import Floats
from app.messages import ScoredStep
from app.planning.scan.known import Known

SPACING_M = 0.25
HORIZON_M = 12.0  # A held stick carries the drone this far, so the planner looks this far ahead.


@dataclass(frozen=True, eq=False)
class Course:
    points_m: Floats  # N x 3, a spacing apart. The first may be far from the drone.
    doing: str
    aside_rad: float = 0.0  # The heading, counter-clockwise from the target's bearing.
    lapping: bool = False
    action: int | None = None  # The policy's first.
    distance_m: float | None = None
    scored: ScoredStep | None = None


class Leg(Protocol):
    @property
    def progress(self) -> float:
        """From 0 to 1."""

    def course(self, known: Known, at_m: Floats) -> Course | None:
        """None when the leg is over."""

    def blocked(self) -> None:
        """The last course cannot be flown any further."""


class NoWayOn(Exception):
    """The scan cannot go on. Its text tells the user why."""
