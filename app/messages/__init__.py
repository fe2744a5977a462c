"""What the stages say to each other.

Units are SI. Positions are in the mission frame, and yaw is counter-clockwise from its x axis.
Every `_s` stamp is on the runner's clock, which all stages share.
"""

from app.messages.base import LatestWins, Message, ScaleSource, Stage, Vector3, vector3
from app.messages.drone import (
    CommandLogged,
    FlightEnded,
    GpsFix,
    MappingEnded,
    MappingStarted,
    RigReading,
    Telemetry,
    VideoPacket,
)
from app.messages.fleet import Assignment, Duty, FromDrone, MemberStatus, PointsPassed, Snapshot, ToDrone
from app.messages.mapper import Caution, Coverage, Grade, MeshChunk, SpaceMap, TargetLock
from app.messages.networks import NetworkView, Traffic
from app.messages.operator import (
    CALLING_OFF,
    OPERATOR_ASKED,
    FlightStatus,
    JobProgress,
    OperatorInput,
    OperatorOrder,
    Order,
    Phase,
    StickInput,
)
from app.messages.planner import (
    Cell,
    FloorPlan,
    Junction,
    KeyPoint,
    KeyPoints,
    Proposal,
    RouteAhead,
    ScoredStep,
    Waypoint,
)
from app.messages.tracker import Frame, Keyframe, MapSaved, MapUpdate, PoseEstimate, Preview

__all__ = [
    "CALLING_OFF",
    "OPERATOR_ASKED",
    "Assignment",
    "Caution",
    "Cell",
    "CommandLogged",
    "Coverage",
    "Duty",
    "FlightEnded",
    "FlightStatus",
    "FloorPlan",
    "Frame",
    "FromDrone",
    "GpsFix",
    "Grade",
    "JobProgress",
    "Junction",
    "KeyPoint",
    "KeyPoints",
    "Keyframe",
    "LatestWins",
    "MapSaved",
    "MapUpdate",
    "MappingEnded",
    "MappingStarted",
    "MemberStatus",
    "MeshChunk",
    "Message",
    "NetworkView",
    "OperatorInput",
    "OperatorOrder",
    "Order",
    "Phase",
    "PointsPassed",
    "PoseEstimate",
    "Preview",
    "Proposal",
    "RigReading",
    "RouteAhead",
    "ScaleSource",
    "ScoredStep",
    "Snapshot",
    "SpaceMap",
    "Stage",
    "StickInput",
    "TargetLock",
    "Telemetry",
    "ToDrone",
    "Traffic",
    "Vector3",
    "VideoPacket",
    "Waypoint",
    "vector3",
]
