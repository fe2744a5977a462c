"""What a multi-view stereo method must offer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from app.mapping.views import DepthMap, View


@dataclass(frozen=True)
class DepthRange:
    near: float
    far: float  # May be infinite.


class Stereo(Protocol):
    def measure(self, reference: View, sources: Sequence[View], depths: DepthRange) -> DepthMap:
        """The reference's depth, unknown where in doubt. There is at least one source, and the best comes first.

        Several threads may call this at once.
        """
