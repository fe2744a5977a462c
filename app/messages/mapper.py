"""What the mapper says."""

from dataclasses import dataclass
from enum import IntEnum

from app.geometry.arrays import Floats, Image, Ints
from app.messages.base import LatestWins, Message


@dataclass(frozen=True)
class Caution(Message):
    """A warning for the terminal and the report. The flight goes on."""

    line: str


@dataclass(frozen=True, eq=False)
class MeshChunk(Message):
    """One piece of the live mesh. It replaces the piece with its key; with no triangles it removes it."""

    key: str
    vertices_m: Floats  # N x 3, float32
    colours: Image  # N x 3
    triangles: Ints  # M x 3, uint32
    received_s: float | None = None  # When the newest frame that went into it arrived.

    @property
    def slot(self) -> str | None:
        return f"mesh {self.key}"


@dataclass(frozen=True, eq=False)
class SpaceMap(LatestWins):
    """Free, occupied and unknown space, as upright columns. Column (i, j) starts at `origin_m + cell_m * (i, j)`.

    Free space counts from the ground up, so wherever the drone may fly it may also land. Each array holds a z.
    """

    stamp_s: float
    correction: int
    origin_m: Floats  # x and y
    cell_m: float
    ground_m: Floats  # Measured, or carried over from nearby.
    free_to_m: Floats  # Minus infinity where it is unknown. Infinity where nothing can be overhead.
    occupied_from_m: Floats  # The lowest thing that stands clear of the ground, or infinity.
    occupied_to_m: Floats  # The highest, or minus infinity.


class Grade(IntEnum):
    UNSEEN = 0
    WEAK = 1
    GOOD = 2


@dataclass(frozen=True, eq=False)
class Coverage(LatestWins):
    """The target's surface as small patches, with a guess at those that nothing has measured yet."""

    stamp_s: float
    correction: int
    points_m: Floats  # N x 3
    normals: Floats  # N x 3, towards the open side.
    areas_m2: Floats
    grades: Ints  # A `Grade` each.
    share: float  # Of the whole surface, what the model would hold if the flight ended now.
    top_seen: bool  # Free space was seen above the target, so its height is known.
    views: Floats  # M x 5: position, yaw and downward tilt of each depth map so far, earlier flights included.


@dataclass(frozen=True, eq=False)
class TargetLock(LatestWins):
    """The thing that is really there, as far as it has been seen. The drone neither flies nor lands over it."""

    outline_m: Floats  # N x 2
    height_m: float
