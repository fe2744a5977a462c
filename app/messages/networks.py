"""What the networks say."""

from dataclasses import dataclass

from app.messages.base import LatestWins, Message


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
