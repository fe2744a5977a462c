"""What both runners owe the operator, and how they tell the way a flight went."""

from __future__ import annotations

import errno
import traceback
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from app.errors import MeshpilotError
from app.messages import (
    Caution,
    FlightEnded,
    FlightStatus,
    MapSaved,
    Message,
    OperatorInput,
    OperatorOrder,
    Order,
    Phase,
)
from app.runtime.routes import Node, opened

LEFT_ALONE = "The drone had been taken over, and was left alone."


class Operator(Protocol):
    """Neither call may wait."""

    def take_orders(self) -> Sequence[OperatorInput]: ...

    def show(self, message: Message) -> None: ...


@dataclass(frozen=True)
class StageFailed(Message):
    node: Node
    cause: str
    trace: str = ""

    @classmethod
    def from_error(cls, node: Node, error: Exception) -> StageFailed:
        cause = str(error) if isinstance(error, MeshpilotError) else f"{type(error).__name__}: {error}"
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            cause = f"{error.strerror}. Free some space before flying again"
        return cls(node, " ".join(cause.split()), "".join(traceback.format_exception(error)))

    @property
    def line(self) -> str:
        if self.is_dispensable:
            return f"The drone detector stopped: {self.cause.rstrip('.')}. Watch for other drones yourself."
        return f"The {self.node} stopped: {self.cause.rstrip('.')}."

    @property
    def is_dispensable(self) -> bool:
        return self.node is Node.SENTRY

    @property
    def orders(self) -> list[OperatorOrder]:
        """For each drone that the stage served: even without only the record, flying on would add nothing sure."""
        if self.node is Node.PILOT or self.is_dispensable:
            return []
        return [OperatorOrder(Order.RETURN, self.line.rstrip("."), automatic=True)]


@dataclass
class Outcome:
    """Of one drone's flight. A fleet's own fields are about what its drones share."""

    ended: FlightEnded | None = None
    status: FlightStatus | None = None
    map_saved: MapSaved | None = None
    failures: dict[Node, StageFailed] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)
    members: dict[int, Outcome] = field(default_factory=dict)

    @classmethod
    def for_drones(cls, drones: Collection[int | None]) -> Outcome:
        return cls(members={drone: cls() for drone in sorted(each for each in drones if each is not None)})

    def of(self, drone: int | None) -> Outcome:
        return self if drone is None else self.members[drone]

    def note(self, message: Message) -> None:
        drone, said = opened(message)
        outcome = self.of(drone)
        match said:
            case FlightEnded():
                outcome.ended = said
            case FlightStatus():
                outcome.status = said
            case MapSaved():
                outcome.map_saved = said
            case StageFailed():
                outcome.failures[said.node] = said
            case Caution():
                outcome.cautions.append(said.line)

    @property
    def awaits_map(self) -> bool:
        flew = self.ended is not None and self.ended.flew
        return flew and self.map_saved is None and Node.TRACKER not in self.failures

    @property
    def is_taken_over(self) -> bool:
        return self.status is not None and self.status.phase is Phase.TAKEN_OVER

    def ending_without_pilot(self, how: str, now_s: float) -> FlightEnded:
        flew = self.status is not None and (self.status.phase is not Phase.CONNECTING or self.status.airborne_s > 0)
        return FlightEnded(now_s, flew, False, f"{self.failures[Node.PILOT].line} {how}")

    def fleet_ending(self, now_s: float) -> FlightEnded | None:
        """The last word on a fleet, if its last drone is down and that has not been said yet."""
        endings = {drone: member.ended for drone, member in self.members.items() if member.ended}
        if self.ended or not endings or len(endings) < len(self.members):
            return None
        early = [about(drone, ended.reason) for drone, ended in endings.items() if not ended.completed]
        flew = any(ended.flew for ended in endings.values())
        reason = "Every drone did its part." if flew else "No drone was given a route that leaves its pad."
        return FlightEnded(now_s, flew, not early, " ".join(early) or reason)


def about(drone: int | None, line: str) -> str:
    return line if drone is None else f"Drone {drone}: {line}"
