"""What a multi-view stereo method must offer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from app.geometry.arrays import Floats
from app.mapping.views import DepthMap, View


@dataclass(frozen=True)
class DepthRange:
    near: float
    far: float  # May be infinite.


@dataclass(frozen=True, eq=False)
class Bracket:
    """For each pixel, the nearest and the farthest depth that its match allows.

    A blank pixel allows all: 0 and infinity. One that matches nowhere, being thin, hidden or moving, has 0 for both.
    """

    near: Floats
    far: Floats


@dataclass(frozen=True, eq=False)
class BracketedMap(DepthMap):
    """A stereo method may give this in place of a `DepthMap`. Without it, a flight takes the default stereo's."""

    bracket: Bracket  # Of any size.


class Stereo(Protocol):
    def measure(self, reference: View, sources: Sequence[View], depths: DepthRange) -> DepthMap:
        """The reference's depth, unknown where in doubt. There is at least one source, and the best comes first.

        Several threads may call this at once.
        """
