"""What passes between the pilot and the operator."""

from dataclasses import dataclass
from enum import StrEnum

from app.messages.base import LatestWins, Message, Vector3
from app.messages.fleet import ToDrone
from app.messages.planner import Waypoint


class Order(StrEnum):
    HOLD = "hold"
    RESUME = "resume"
    RETURN = "return"
    LAND = "land"
    MANUAL = "manual"  # Take the sticks. A Hold hands them back.
    EMERGENCY = "emergency"  # Cut the motors. Only a person gives it.


CALLING_OFF = (Order.LAND, Order.RETURN, Order.EMERGENCY)  # After one of these, no drone takes off.
OPERATOR_ASKED = "The operator asked"


@dataclass(frozen=True)
class OperatorOrder(Message):
    order: Order
    reason: str = OPERATOR_ASKED
    # Given for the operator. Such a Return leaves their Hold standing, and such a Land lets a GPS drone come home.
    automatic: bool = False


@dataclass(frozen=True)
class StickInput(LatestWins):
    """Where the operator holds the sticks, each from -1 to 1."""

    stamp_s: float  # When they were read, so that one that was held up on its way is void.
    forward: float = 0.0
    left: float = 0.0
    up: float = 0.0
    turn: float = 0.0  # Counter-clockwise.


OperatorInput = OperatorOrder | StickInput | ToDrone  # In a fleet, a bare order goes to every drone.


class Phase(StrEnum):
    CONNECTING = "connecting"
    TAKING_OFF = "taking off"
    CLIMBING = "climbing"
    SCANNING = "scanning"
    TRAVELLING = "travelling"  # To the goal of a Go to.
    SURVEYING = "surveying"
    MANUAL = "manual"
    TAKEN_OVER = "taken over"  # By a person with the radio control, or by the autopilot's own failsafe.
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
