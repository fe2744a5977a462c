"""What the pilot needs of a sortie: the part of any flight between take-off and landing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from app.flight.orders import Orders
from app.flight.safety.rules import Decision
from app.messages import Message, Phase, Vector3, Waypoint


@dataclass(frozen=True, kw_only=True)
class Readout:
    """A sortie's share of the `FlightStatus`."""

    progress: float
    battery_pct: float
    position_m: Vector3
    yaw_rad: float
    pose_age_s: float | None
    moving: bool
    goal: Waypoint | None = None
    blocked: bool = False
    way_home_m: float = 0.0  # For a drone that can only fly where it has seen free space.


class Sortie(Protocol):
    @property
    def decision(self) -> Decision: ...

    @property
    def phase(self) -> Phase: ...

    @property
    def step(self) -> int:
        """Goes up when a move is begun or given up."""

    @property
    def steerable(self) -> bool:
        """The operator may take the sticks."""

    @property
    def prepares_landing(self) -> bool:
        """It is flown on after the order to land, until its `decision` is LAND. Else the pilot lands at once."""

    def catch_up(self, news: Sequence[Message], now_s: float) -> None:
        """At every tick, also while the drone lands or someone else has it."""

    def fly(self, orders: Orders, now_s: float) -> list[Message]:
        """Leaves `decision` at LAND when the drone may come straight down; the pilot then lands."""

    def detail(self, now_s: float) -> str: ...

    def readout(self, now_s: float) -> Readout: ...

    def is_complete(self, landing_reason: str) -> bool: ...
