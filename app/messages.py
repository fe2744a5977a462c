"""What the stages say to each other.

Units are SI. Positions are in the mission frame, and yaw is counter-clockwise from its x axis.
Every `_s` stamp is on the runner's clock, which all stages share.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Literal, Protocol

from app.geometry.arrays import Floats, Image, Ints
from app.geometry.camera import Camera
from app.geometry.pose import Pose

Vector3 = tuple[float, float, float]
ScaleSource = Literal["range", "odometry", "gps", "marker", "distance"]


def vector3(values: Floats) -> Vector3:
    x, y, z = values.tolist()
    return x, y, z


class Message:
    @property
    def slot(self) -> str | None:
        """A waiting message is replaced by a newer one with the same slot. With no slot it is never dropped."""
        return None


class LatestWins(Message):
    @property
    def slot(self) -> str | None:
        return type(self).__name__


class Stage(Protocol):
    """Messages and the time in, messages out. A stage has no socket, thread or clock of its own."""

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        """Called with all that came since the last call, and also, often, with nothing."""


# From the drone, by way of the pilot.


@dataclass(frozen=True)
class Telemetry(Message):
    stamp_s: float  # When it arrived.
    yaw_rad: float  # From the drone's own zero, which is not the mission's.
    pitch_rad: float  # Nose up.
    roll_rad: float  # Right side down.
    velocity_mps: Vector3  # Along the drone's yaw 0, to the left of that, up. Biased and coarse.
    range_down_m: float | None  # None when too near the ground, or with no reading.
    height_m: float  # The drone's own rough height over take-off.
    battery_pct: float
    temperature_c: float
    airborne: bool  # The driver's judgement.


@dataclass(frozen=True)
class VideoPacket(Message):
    """One whole H.264 picture, with its headers if it is a key picture."""

    stamp_s: float  # When it arrived, which is later than it was filmed.
    index: int  # Counts pictures from 0, as the flight record holds them.
    data: bytes


@dataclass(frozen=True)
class RigReading(LatestWins):
    """What a rig's four cameras and two LiDARs sensed at one moment, and where its receiver put it."""

    stamp_s: float  # When it arrived.
    sensed_s: float
    jpegs: tuple[bytes, ...]  # Front, right, left, back.
    range_up_m: float | None  # None when nothing is within reach.
    range_down_m: float | None
    position_m: Vector3
    yaw_rad: float


@dataclass(frozen=True)
class CommandLogged(Message):
    stamp_s: float
    direction: Literal["sent", "reply"]
    text: str


@dataclass(frozen=True)
class MappingStarted(Message):
    """The drone hovers over its take-off point and is about to climb. The map begins here."""

    stamp_s: float
    takeoff_yaw_rad: float  # The telemetry yaw that is the mission's x axis.


@dataclass(frozen=True)
class FlightEnded(Message):
    """The drone is down, or never left the ground. The pilot's last word."""

    stamp_s: float
    flew: bool
    completed: bool  # The plan was flown to its end.
    reason: str  # One line for the user.


# From the tracker.


@dataclass(frozen=True, eq=False)
class Frame(Message):
    name: str  # A photo's file name, or a video frame's index from 0.
    stamp_s: float
    image: Image


@dataclass(frozen=True, eq=False)
class Keyframe:
    id: int
    name: str
    image_path: Path  # The upright picture as filmed, distortion included, of the camera's size.
    camera: Camera
    mission_from_camera: Pose
    landmark_ids: Ints  # Keyframes that share ids see the same things.
    landmarks_camera: Floats  # N x 3, in this keyframe's own frame. Only well-measured points.
    scale: float = 1.0  # Grows with each rescaling of the map; depth measured earlier must follow it.
    received_s: float | None = None  # When its frame arrived, if in this flight.


@dataclass(frozen=True, eq=False)
class MapUpdate(Message):
    """New keyframes, and newer versions of known ones. In a flight none comes before the scale is known."""

    keyframes: tuple[Keyframe, ...]
    correction: int  # Goes up when the whole map moved, so that caches must be rebuilt.


@dataclass(frozen=True, eq=False)
class PoseEstimate(LatestWins):
    """Sent for each tracked frame once the scale is known. When tracking is lost, none comes."""

    filmed_s: float  # Arrival less the video's estimated lag.
    received_s: float
    mission_from_camera: Pose
    correction: int
    tracked_points: int


@dataclass(frozen=True)
class Preview(LatestWins):
    stamp_s: float
    jpeg: bytes
    points: bytes = b""  # Those being tracked: float32 pairs, as shares of the picture's width and height.


@dataclass(frozen=True)
class MapSaved(Message):
    """The tracker's last word: after `FlightEnded` it adjusted the whole map and wrote it, or could not."""

    problem: str | None


# From the mapper.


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
    views: Floats  # M x 4: position and yaw of each depth map so far, earlier flights included.


@dataclass(frozen=True, eq=False)
class TargetLock(LatestWins):
    """The thing that is really there, as far as it has been seen. The drone neither flies nor lands over it."""

    outline_m: Floats  # N x 2
    height_m: float


# From the planner.


@dataclass(frozen=True)
class Waypoint:
    position_m: Vector3
    yaw_rad: float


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


# From the networks.


@dataclass(frozen=True)
class NetworkView(Message):
    """What a network sees, drawn for the operator."""

    name: str  # "depth", "drones", or a rig's "front", "right", "left" and "back".
    jpeg: bytes
    caption: str  # Its verdict, in a few words.
    alarming: bool = False

    @property
    def slot(self) -> str | None:
        return f"view {self.name}"


@dataclass(frozen=True)
class Traffic(LatestWins):
    """The drone detector's word on the newest picture."""

    stamp_s: float  # When that picture arrived.
    near: bool  # Another drone is near enough to hold for.


# Between the pilot and the operator.


class Order(StrEnum):
    HOLD = "hold"
    RESUME = "resume"
    RETURN = "return"
    LAND = "land"
    MANUAL = "manual"  # Take the sticks. A Hold hands them back.
    EMERGENCY = "emergency"  # Cut the motors. Only a person gives it.


OPERATOR_ASKED = "The operator asked"


@dataclass(frozen=True)
class OperatorOrder(Message):
    order: Order
    reason: str = OPERATOR_ASKED
    automatic: bool = False  # Given for the operator when a stage has died. It leaves their Hold standing.


@dataclass(frozen=True)
class StickInput(LatestWins):
    """Where the operator holds the sticks, each from -1 to 1."""

    stamp_s: float  # When they were read, so that one that was held up on its way is void.
    forward: float = 0.0
    left: float = 0.0
    up: float = 0.0
    turn: float = 0.0  # Counter-clockwise.


OperatorInput = OperatorOrder | StickInput


class Phase(StrEnum):
    CONNECTING = "connecting"
    TAKING_OFF = "taking off"
    CLIMBING = "climbing"
    SCANNING = "scanning"
    TRAVELLING = "travelling"  # To the goal of a Go to.
    MANUAL = "manual"
    HOLDING = "holding"
    RETURNING = "returning"
    LANDING = "landing"
    MOTORS_CUT = "motors cut"
    LANDED = "landed"


@dataclass(frozen=True)
class FlightStatus(LatestWins):
    """What the operator sees. None stands for unknown."""

    stamp_s: float
    phase: Phase
    detail: str  # Why, in a few words; may be empty.
    airborne_s: float
    progress: float
    battery_pct: float | None
    telemetry_age_s: float | None
    video_age_s: float | None
    pose_age_s: float | None
    position_m: Vector3 | None
    yaw_rad: float | None
    step: int = 0  # Goes up when a move is begun or given up, so that an overtaken proposal is known.
    goal: Waypoint | None = None  # The planner plans on from here: a move's end, or a moment ahead on the sticks.
    moving: bool = False
    steerable: bool = False  # The operator may take the sticks, or has them.
    blocked: bool = False  # The drone does not follow the sticks, and `detail` says why.


@dataclass(frozen=True)
class JobProgress(LatestWins):
    """The work after landing."""

    stage: str
    share: float
