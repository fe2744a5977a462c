"""How a simulated Tello is set up, and what goes wrong with it. Times count from its power-on."""

import math
from dataclasses import dataclass
from enum import StrEnum


class Model(StrEnum):
    TELLO = "tello"  # SDK 1.3
    EDU = "edu"  # SDK 2.0
    TT = "tt"  # SDK 3.0, with the forward range finder

    @property
    def sdk(self) -> int:
        return {Model.TELLO: 13, Model.EDU: 20, Model.TT: 30}[self]


@dataclass(frozen=True)
class Spell:
    start_s: float
    end_s: float = math.inf

    def __contains__(self, time_s: float) -> bool:
        return self.start_s <= time_s < self.end_s


@dataclass(frozen=True)
class SimOptions:
    model: Model = Model.TT
    fps: float = 15
    battery_pct: float = 100.0
    video_stall: Spell | None = None  # The camera takes no pictures; commands and state go on.
    link_outage: Spell | None = None  # Nothing gets through, either way.


DEFAULT_OPTIONS = SimOptions()
