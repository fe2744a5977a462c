"""How a simulated Tello is set up, and what goes wrong with it."""

from dataclasses import dataclass
from enum import StrEnum

from app.sim.faults import Fault

_LOW_BATTERY_PCT = 20.0


class Model(StrEnum):
    TELLO = "tello"  # SDK 1.3
    EDU = "edu"  # SDK 2.0
    TT = "tt"  # SDK 3.0, with the forward range finder

    @property
    def sdk(self) -> int:
        return {Model.TELLO: 13, Model.EDU: 20, Model.TT: 30}[self]


@dataclass(frozen=True)
class SimOptions:
    model: Model = Model.TT
    fps: float = 15
    battery_pct: float = 100.0  # Of the first flight.
    faults: tuple[Fault, ...] = ()  # Of every flight.
    flight: int = 0  # A later one has a full battery, and a rebooted drone that was put back by hand.
    rig: bool = False  # Four cameras, two LiDARs and a position fix, on an EDU whatever the model.

    def has(self, fault_name: str) -> bool:
        return any(fault.name == fault_name for fault in self.faults)

    @property
    def charge_pct(self) -> float:
        """At this flight's power-on."""
        if self.flight:
            return 100.0
        return min(self.battery_pct, _LOW_BATTERY_PCT) if self.has("battery-low") else self.battery_pct


DEFAULT_OPTIONS = SimOptions()
