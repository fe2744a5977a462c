"""What both runners owe the operator, and how they tell the way a flight went."""

from __future__ import annotations

import errno
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from app.errors import MeshpilotError
from app.messages import Caution, FlightEnded, MapSaved, Message, OperatorInput, OperatorOrder, Order
from app.runtime.routes import Node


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
        """Whatever else is lost, the drone comes home: even without the record, flying on would add nothing sure."""
        if self.node is Node.PILOT or self.is_dispensable:
            return []
        return [OperatorOrder(Order.RETURN, self.line.rstrip("."), automatic=True)]


@dataclass
class Outcome:
    ended: FlightEnded | None = None
    map_saved: MapSaved | None = None
    failures: dict[Node, StageFailed] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)

    def note(self, message: Message) -> None:
        match message:
            case FlightEnded():
                self.ended = message
            case MapSaved():
                self.map_saved = message
            case StageFailed():
                self.failures[message.node] = message
            case Caution():
                self.cautions.append(message.line)

    @property
    def awaits_map(self) -> bool:
        flew = self.ended is not None and self.ended.flew
        return flew and self.map_saved is None and Node.TRACKER not in self.failures
