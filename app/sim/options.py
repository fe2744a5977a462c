"""How a simulated drone is set up, and what goes wrong with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from app.drones.simulated import SIMULATED_ORIGIN, pad_in_row_m
from app.errors import BadInput
from app.geometry.flight_plan import FlightPlan
from app.geometry.geodesy import Origin
from app.sim.faults.catalogue import Fault
from app.sim.mavlink.stacks import PX4_PARAMETERS

_LOW_BATTERY_PCT = 20.0


class Model(StrEnum):
    TELLO = "tello"  # SDK 1.3
    EDU = "edu"  # SDK 2.0
    TT = "tt"  # SDK 3.0, with the forward range finder
    PX4 = "px4"
    ARDUPILOT = "ardupilot"

    @property
    def sdk(self) -> int:
        return {Model.TELLO: 13, Model.EDU: 20, Model.TT: 30}[self]


TELLO_MODELS = Model.TELLO, Model.EDU, Model.TT
MAVLINK_MODELS = Model.PX4, Model.ARDUPILOT


@dataclass(frozen=True)
class SimOptions:
    model: Model = Model.TT
    fps: float = 15
    battery_pct: float = 100.0  # Of the first flight.
    faults: tuple[Fault, ...] = ()  # Of every flight.
    flight: int = 0  # A later one has a full battery, and a rebooted drone that was put back by hand.
    rig: bool = False  # Four cameras, two LiDARs and a position fix, on an EDU whatever the model.
    rtk: bool = False  # Of a MAVLink drone.
    origin: Origin = SIMULATED_ORIGIN  # Where the scene's frame lies on the Earth.
    pad_m: tuple[float, float] | None = None  # Where it stands in the scene, if not at its place in the row of pads.
    pad_yaw_rad: float = 0.0  # Counter-clockwise from the scene's x.
    failsafe_lands: bool = False  # Else an autopilot returns when its link is lost.

    @property
    def speaks_mavlink(self) -> bool:
        return self.model in MAVLINK_MODELS and not self.rig

    def set_up_for(self, plan: FlightPlan, highest_return_m: float) -> Self:
        """As its owner would: it lands where a return might be refused. PX4's is the higher return."""
        is_bounded = bool(plan.no_fly_m or plan.drawn_fence_m) or highest_return_m < PX4_PARAMETERS["RTL_RETURN_ALT"]
        return replace(self, failsafe_lands=self.speaks_mavlink and is_bounded)

    def has(self, fault_name: str) -> bool:
        return any(fault.name == fault_name for fault in self.faults)

    @property
    def charge_pct(self) -> float:
        """At this flight's power-on."""
        if self.flight:
            return 100.0
        return min(self.battery_pct, _LOW_BATTERY_PCT) if self.has("battery-low") else self.battery_pct


DEFAULT_OPTIONS = SimOptions()


def lined_up(fleet: Sequence[SimOptions]) -> list[SimOptions]:
    """Gives each drone its pad and its own faults. One with no pad, or the first's, stands in the first's row."""
    for fault in (fault for options in fleet for fault in options.faults):
        if fault.drone is not None and fault.drone > len(fleet):
            raise BadInput(f"The fault {fault} is for drone {fault.drone} of {len(fleet)}. Count them from 1.")
    first, placed = fleet[0], []
    for index, options in enumerate(fleet):
        faults = tuple(fault for fault in options.faults if fault.drone in (None, index + 1))
        in_row_m = pad_in_row_m(index, first.pad_m or (0.0, 0.0), first.pad_yaw_rad)
        pad_m = in_row_m if options.pad_m in (None, first.pad_m) else options.pad_m
        placed.append(replace(options, faults=faults, pad_m=pad_m))
    return placed
