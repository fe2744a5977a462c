"""What the planner says."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum

from app.geometry.arrays import Floats, Image
from app.messages.base import LatestWins, Vector3


@dataclass(frozen=True)
class Waypoint:
    position_m: Vector3
    yaw_rad: float
    tilt_down_rad: float | None = None  # Of the camera. None where there is no gimbal.


@dataclass(frozen=True)
class ScoredStep:
    """The policy's next step, for the operator."""

    action: str
    distance_m: float
    reward: float  # By the paper's function.


@dataclass(frozen=True)
class Proposal(LatestWins):
    """A short path from `FlightStatus.goal`. The pilot decides whether to fly it. With no waypoint it asks to hover."""

    filmed_s: float  # Of the pose that it starts from.
    expires_s: float
    waypoints: tuple[Waypoint, ...]
    progress: float  # The share of the plan flown, 0 to 1.
    smooth: bool = False  # A path to follow without stopping. If not, its first waypoint is one turn and one move.
    done: bool = False
    problem: str | None = None  # Why there is no way on, in one line.
    step: int = 0  # The `FlightStatus.step` that it follows on from. A smooth path outlasts it.
    doing: str = ""  # For the operator, in a few words.
    lapping: bool = False  # On a ring.
    action: int | None = None  # The first that the policy took for this path.
    distance_m: float | None = None  # To the target, as the distance module measured it.
    scored: ScoredStep | None = None


@dataclass(frozen=True, eq=False)
class RouteAhead(LatestWins):
    """The whole way to a goal as it is planned now, for the operator."""

    points_m: Floats  # N x 3, from the drone.
    free: int  # So many of them, from the first, lie in space that has been seen to be free.


class Cell(IntEnum):
    UNKNOWN = 0
    FREE = 1
    OCCUPIED = 2


@dataclass(frozen=True, eq=False)
class FloorPlan(LatestWins):
    """The map at the height of flight, for the operator. Cell (i, j) starts at `origin_m + cell_m * (i, j)`."""

    origin_m: tuple[float, float]
    cell_m: float
    cells: Image  # A `Cell` each, as uint8.


class Junction(StrEnum):
    STRAIGHT = "straight"
    TURN = "turn"
    CROSSROAD = "crossroad"


@dataclass(frozen=True)
class KeyPoint:
    kind: Junction
    place_m: tuple[float, float]
    openings_rad: tuple[float, ...]  # The yaws in which a way leads on.


@dataclass(frozen=True)
class KeyPoints(LatestWins):
    """All that have been found so far."""

    points: tuple[KeyPoint, ...]
