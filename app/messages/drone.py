"""What the drone says, by way of the pilot."""

from dataclasses import dataclass
from typing import Literal

from app.messages.base import LatestWins, Message, Vector3


@dataclass(frozen=True)
class GpsFix:
    """Where the autopilot puts the drone on the Earth (WGS 84)."""

    longitude_deg: float
    latitude_deg: float
    altitude_m: float  # Above sea level.
    heading_deg: float  # Clockwise from true north.
    error_m: float  # Horizontal, one standard deviation, as the receiver states it.
    kind: Literal["3d", "dgps", "rtk float", "rtk fixed"]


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
    fix: GpsFix | None = None  # None without a 3D fix.
    gimbal_down_rad: float | None = None  # How far below the horizon a gimballed camera looks.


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
    place_m: Vector3 | None = None  # If GPS has brought it elsewhere: where it hovers, and how high over that ground.
    is_by_gps: bool = (
        False  # The plan was placed by GPS, so the x axis is that true bearing, whatever the compass says.
    )


@dataclass(frozen=True)
class MappingEnded(Message):
    """The drone leaves the mapped place by GPS. What it films from here on is no part of the map."""

    stamp_s: float


@dataclass(frozen=True)
class FlightEnded(Message):
    """The drone is down, or never left the ground. The pilot's last word."""

    stamp_s: float
    flew: bool
    completed: bool  # The plan was flown to its end.
    reason: str  # One line for the user.
