"""What a survey's spotter and coordinator say. Places are in the survey's frame, and cells are those of its grid."""

from dataclasses import dataclass
from enum import IntEnum

from app.geometry.arrays import Floats, Image
from app.geometry.buildings import Building
from app.geometry.geodesy import Takeoff
from app.geometry.survey_plan import Route
from app.messages.base import LatestWins


@dataclass(frozen=True, eq=False)
class Spotted(LatestWins):
    """All that the spotter knows, earlier flights included."""

    buildings: tuple[Building, ...]
    glanced: frozenset[int]  # The cells that its pictures show, from any height.
    seen: frozenset[int]  # Those that they show from the survey's own.


class CellState(IntEnum):
    UNSEEN = 0
    GLANCED = 1  # In the user's picture, or from the high pass.
    PLANNED = 2  # A drone is on its way for a close look.
    SEEN = 3


@dataclass(frozen=True, eq=False)
class SurveyPicture(LatestWins):
    """The survey as it stands, for the operator."""

    frame: Takeoff
    doing: str  # In a few words.
    progress: float  # The share that is done of the cells that are worth a close look.
    buildings: tuple[Building, ...]
    routes: tuple[Route, ...]  # Each as it was last planned, from where its drone then was.
    cells_m: Floats  # N x 4 x 2
    states: Image  # A `CellState` each, as uint8.
    gains: Floats  # What a close look at each is worth.
