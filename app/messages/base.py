"""What every message and every stage is."""

from collections.abc import Sequence
from typing import Literal, Protocol

from app.geometry.arrays import Floats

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
