"""What passes between the drones of a fleet, their coordinator and the operator.

Drones count from 1. Places are in the survey's frame, and a drone's z is its height above its own take-off.
"""

from dataclasses import dataclass
from enum import StrEnum

from app.geometry.arrays import Floats, Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.messages.base import LatestWins, Message, Vector3


@dataclass(frozen=True)
class _Envelope(Message):
    drone: int
    message: Message

    @property
    def slot(self) -> str | None:
        return self.message.slot and f"drone {self.drone} {self.message.slot}"


class FromDrone(_Envelope):
    """What one of a drone's own stages said. The runner wraps it."""


class ToDrone(_Envelope):
    """For one drone's own stages. The runner unwraps it."""


@dataclass(frozen=True, eq=False)
class Assignment(LatestWins):
    """A drone's route from where it is. It replaces the one before, and the pilot checks it before it flies it."""

    revision: int  # Counts from 1.
    points_m: Floats  # N x 3, or none. The drone keeps to its own layer, whatever their z.
    speed_mps: float
    last: bool = True  # At its end the drone comes home and lands. If not, it waits there a while for another.
    lift_m: float = 0.0  # So far above its layer. All drones get the same, which keeps the layers apart.


@dataclass(frozen=True)
class PointsPassed(LatestWins):
    """From the planner of a drone with no GPS, which finds the way along its assignment."""

    revision: int
    done: int


class Duty(StrEnum):
    WAITING = "waiting"  # On its pad.
    CLIMBING = "climbing"
    WORKING = "working"  # On its route, or waiting for one.
    RETURNING = "returning"  # Also while it comes down and could still stop.
    LANDING = "landing"  # It comes straight down, and stops for nothing.
    ADRIFT = "adrift"  # A person or its autopilot has it.
    DOWN = "down"


@dataclass(frozen=True)
class MemberStatus(LatestWins):
    """A pilot's word to the other pilots, the coordinator and the operator, five times a second."""

    stamp_s: float
    duty: Duty
    placed_s: float  # When the next three were measured. It stands still while the link or the GPS is lost.
    position_m: Vector3
    velocity_mps: Vector3
    yaw_rad: float
    error_m: float  # Horizontal, one standard deviation.
    battery_pct: float | None = None
    seconds_left: float | None = None  # Until it must be down, by its battery and the budget. None until it is ready.
    revision: int = 0  # Of the assignment that it has taken up.
    done: int = 0  # So many of that one's points have been passed.
    dropped_out: str | None = None  # Why it takes no more work. Once set, it stays.
    may_fly_home: bool = True  # If its link is lost. If not, it lands where it is.

    @property
    def available(self) -> bool:
        return self.dropped_out is None


@dataclass(frozen=True, eq=False)
class Snapshot(LatestWins):
    """A picture for the spotter, about one a second, while the drone is on its layer and its camera looks down."""

    filmed_s: float  # Arrival less the video's estimated lag.
    image: Image  # RGB, of the camera's size.
    camera: Camera  # Nominal.
    survey_from_camera: Pose
