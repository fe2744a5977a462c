"""Brings down a drone whose pilot has died, unless a person or a failsafe already has it."""

import math

from app.drones.interface import LANDED_IN_PLACE, DroneState, Link
from app.drones.mavlink.flying.control import Control
from app.drones.mavlink.outfit import Outfit
from app.drones.mavlink.preflight import FIND_S
from app.drones.mavlink.session import Session

UNREACHED = "The drone is left to its own link-loss failsafe, because it cannot be reached"
_HIGH_M = 10.0  # Above this a roof may be beneath it, so it hovers for the failsafe whose way the user has checked,
_FAILSAFE_S = 20.0  # and is landed only if that has not acted by then.


class MavlinkRescue:
    def __init__(self, link: Link, now_s: float, system: int | None = None) -> None:
        self._session, self._began_s = Session(link, Outfit(system=system)), now_s
        self._control: Control | None = None
        self._is_cut = False

    def poll(self, now_s: float, *, cut: bool = False) -> str | None:
        """How it went, in a sentence, once it is over. With `cut` it stops the motors in place of landing."""
        session = self._session
        session.receive(now_s)
        if session.autopilot is None or not (self._control or session.is_alone(now_s)):
            session.knock(now_s)
            return f"{UNREACHED}." if now_s - self._began_s > FIND_S else None
        if self._control is None:
            if not session.autopilot.vehicle.armed:
                return "The drone's motors were off."
            self._control = Control(session.autopilot)
            self._control.adopt(now_s)
        else:
            self._control.watch_modes(session.modes_heard, now_s)
        if cut and not self._is_cut:
            self._is_cut = True
            self._control.cut_motors(now_s)
        vehicle = session.autopilot.vehicle
        height_m = vehicle.position_m[2] if math.isfinite(vehicle.placed_s) else math.inf  # Its heartbeat may be first.
        is_high = vehicle.mode == vehicle.stack.external and height_m > _HIGH_M
        if self._control.state is DroneState.READY and is_high and now_s - self._began_s < _FAILSAFE_S:
            self._control.fly(now_s)
            session.knock(now_s)
            return None
        self._control.land(now_s)
        self._control.fly(now_s)
        if self._control.state is not DroneState.LANDING:
            return self._control.failure or LANDED_IN_PLACE
        session.beat(now_s)  # Else its failsafe could turn the landing into a return.
        return None
