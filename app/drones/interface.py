"""What the pilot needs of any drone, and what a driver needs of its link."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple, Protocol

from app.geometry.camera import Camera
from app.messages import Message, Vector3


class Sticks(NamedTuple):
    """The speeds that a nominal drone would settle at. A real one may be 40 % off on each."""

    forward_mps: float
    left_mps: float
    up_mps: float
    turn_radps: float  # Counter-clockwise.


CENTRED = Sticks(0.0, 0.0, 0.0, 0.0)
FULL_STICK = 100  # In steps.


class RangeAhead(NamedTuple):
    stamp_s: float
    range_m: float


@dataclass(frozen=True)
class Capabilities:
    camera: Camera  # Nominal: each unit differs, and the tracker refines it.
    camera_tilt_down_rad: float  # Nominal too.
    gimbal: bool
    gps: bool
    shortest_move_m: float  # Along the move's longest axis.
    longest_move_m: float
    top_speed_mps: float
    stick_steps: Sticks  # The smallest change of each stick.
    stick_hold_s: float  # For so long the drone may keep its last sticks if the link drops.
    is_rig: bool = False  # It gives `RigReading`s in place of video, and knows where it is.


class ReturnCause(NamedTuple):
    when: str  # Such as "its battery runs low".
    to_land: str  # The setting that makes it land instead.


@dataclass(frozen=True)
class Failsafe:
    """What the drone does by itself when it no longer hears us."""

    action: Literal["hold", "land", "return"]
    after_s: float
    return_height_m: float | None = None  # Over take-off. It climbs to this if it is lower. None if it is not known.
    is_straight: bool = True  # Its way home. Else it retraces its path, or follows a mission.
    other_returns: tuple[ReturnCause, ...] = ()  # What else sends it home, whatever it does about the link.


@dataclass(frozen=True)
class TakeOff:
    height_m: float = 2.0  # A Tello chooses its own.


@dataclass(frozen=True)
class Move:
    offset_m: Vector3  # Forward, left, up.
    speed_mps: float


@dataclass(frozen=True)
class Turn:
    angle_rad: float  # Counter-clockwise.


Manoeuvre = TakeOff | Move | Turn


class DroneState(StrEnum):
    CONNECTING = "connecting"
    READY = "ready"  # Takes a manoeuvre.
    BUSY = "busy"
    LANDING = "landing"
    UNREACHABLE = "unreachable"  # The handshake failed for good.
    TAKEN_OVER = "taken over"  # A human pilot or a failsafe has it. The driver only listens from then on.


class Drone(Protocol):
    """A driver is a state machine: it acts only when it is called, and never waits."""

    @property
    def capabilities(self) -> Capabilities: ...

    @property
    def state(self) -> DroneState: ...

    @property
    def failure(self) -> str | None:
        """Why the handshake or the last manoeuvre failed, or who took over, in one line. None if all went well."""

    @property
    def under_way(self) -> bool:
        """The manoeuvre that was begun has been sent, and neither turned down nor stopped."""

    @property
    def failsafe(self) -> Failsafe | None:
        """Known from the time that the drone is READY."""

    @property
    def range_ahead(self) -> RangeAhead | None:
        """The last thing that a forward range finder saw, if the drone has one."""

    def poll(self, now_s: float) -> list[Message]:
        """Connects, keeps the link alive, and returns new `Telemetry`, `CommandLogged`, and video or `RigReading`s."""

    def begin(self, manoeuvre: Manoeuvre, now_s: float) -> None:
        """Only when READY. A manoeuvre is sent once: if its reply is lost it fails, and is not repeated."""

    def steer(self, sticks: Sticks, now_s: float) -> None:
        """Only when READY. Sticks that are not renewed within half a second or so are centred."""

    def aim_camera(self, down_rad: float, now_s: float) -> None:
        """At any time. With no gimbal it does nothing."""

    def stop(self, now_s: float) -> None:
        """Hovers as soon as this drone can."""

    def land(self, now_s: float) -> None:
        """At any time. Stays LANDING, and insists, until telemetry shows the drone down; then it is READY."""

    def cut_motors(self, now_s: float) -> None:
        """As `land`, but the drone falls. It takes the place of a landing."""

    def close(self) -> None: ...


class Rescue(Protocol):
    """Brings down a drone whose pilot has died. Like a driver, it acts only when it is called."""

    def poll(self, now_s: float) -> str | None:
        """How it went, in a sentence, once it is over."""


LANDED_IN_PLACE = "The drone was landed where it was."

# A live MAVLink link also brings RTK corrections, and tells in words of a second vehicle on its port, and of faults.
Channel = Literal["reply", "state", "video", "mavlink", "rtcm", "rival", "link fault", "video fault"]


@dataclass(frozen=True)
class Datagram:
    channel: Channel
    data: bytes
    stamp_s: float  # When it arrived.


class Link(Protocol):
    def send(self, data: bytes, now_s: float) -> None: ...

    def receive(self, now_s: float) -> list[Datagram]:
        """All that has arrived by now, oldest first. Never waits."""

    def close(self) -> None: ...
