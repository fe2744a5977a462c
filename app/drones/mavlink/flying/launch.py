"""The take-off. Each step counts as done when the heartbeat or the height shows it, whatever was acknowledged."""

import math
from collections.abc import Callable, Iterator

from pymavlink.dialects.v20 import common as mav

from app.drones.interface import Move
from app.drones.mavlink.autopilot import Autopilot
from app.drones.mavlink.commands import Command
from app.drones.mavlink.flying.custody import Custody
from app.drones.mavlink.flying.guidance import Guidance
from app.drones.mavlink.stacks import ARM, PX4

_LEAD_S = 1.2  # PX4 takes OFFBOARD only once set-points flow.
_SHOWN_S = 3.5  # For a heartbeat to show what was accepted.
_REASON_S = 1.2  # A refusal's reason may come after it.
_EARLIER_REASONS_S = 2.0
_CLIMB_MPS = 1.0
_SPOOL_UP_S = 15.0
_NEAR_M, _LEVELLED_MPS, _LEVELLED_S = 0.3, 0.25, 1.5


class LaunchFailed(Exception):
    """Its text is one line for the user."""


class Launch:
    def __init__(self, autopilot: Autopilot, guidance: Guidance, custody: Custody, height_m: float) -> None:
        self._autopilot, self._guidance, self._custody = autopilot, guidance, custody
        self._now_s = 0.0
        self._is_guided = autopilot.stack is PX4  # A set-point would end ArduPilot's own take-off.
        self._steps = self._take_off(height_m)
        self.arming_s = -math.inf  # When the motors were last asked to start.
        self.has_lifted = False  # It has been told to climb.

    def advance(self, now_s: float) -> bool:
        """True once it hovers. Raises LaunchFailed."""
        self._now_s = now_s
        if self._autopilot.is_lost(now_s):
            raise LaunchFailed("The link was lost during take-off. Keep the radio nearer the drone, and in its sight.")
        if self._is_guided:
            self._guidance.send(now_s, may_hold=False)
        return next(self._steps, True) is True

    def _take_off(self, height_m: float) -> Iterator[None]:
        stack, vehicle, began_s = self._autopilot.stack, self._autopilot.vehicle, self._now_s
        while stack is PX4 and self._now_s - began_s < _LEAD_S:
            yield
        self._custody.expect(stack.external)
        yield from self._obtain(stack.set_mode(stack.external), lambda: vehicle.mode == stack.external)
        for _ in self._obtain(ARM, lambda: vehicle.armed):
            self.arming_s = self._now_s
            yield
        while vehicle.placed_s <= vehicle.beat_s and self._now_s - self.arming_s < _SHOWN_S:
            yield  # Arming moves home, and with it the height.
        above_home_m = vehicle.zero_height() + height_m
        self.has_lifted = True
        if stack is PX4:
            self._guidance.go(Move((0.0, 0.0, height_m), _CLIMB_MPS))
        else:
            command = Command(f"take off to {height_m:g} m", mav.MAV_CMD_NAV_TAKEOFF, (0, 0, 0, 0, 0, 0, above_home_m))
            yield from self._obtain(command, lambda: vehicle.airborne or vehicle.position_m[2] > _NEAR_M, _SPOOL_UP_S)
        yield from self._climb(height_m)

    def _obtain(self, command: Command, is_shown: Callable[[], bool], shown_s: float = _SHOWN_S) -> Iterator[None]:
        """A repeat may be refused because the first try worked, so a refusal of one gets time to be proved wrong."""
        autopilot = self._autopilot
        exchange = autopilot.commands.ask(command, self._now_s)
        yield
        while not is_shown():
            wait_s = _REASON_S if exchange.failed and exchange.tries == 1 else shown_s
            if exchange.ended_s is not None and self._now_s - exchange.ended_s > wait_s:
                said = autopilot.complaints(exchange.began_s - _EARLIER_REASONS_S)
                answer = "accepted, but not done" if exchange.accepted else exchange.answer
                mend = "Mend that" if said else "Look at its pre-arm checks in QGroundControl or Mission Planner"
                raise LaunchFailed(f"The autopilot did not obey '{command.name}': {answer}{said}. {mend}.")
            yield
        autopilot.commands.withdraw(command.id)

    def _climb(self, height_m: float) -> Iterator[None]:
        """With a range finder ArduPilot climbs by that, and may level off short. Set-points then fly the rest."""
        vehicle, began_s, rising_s = self._autopilot.vehicle, self._now_s, self._now_s
        lowest_m = height_m - max(_NEAR_M, 0.05 * height_m)
        while not (vehicle.airborne and vehicle.position_m[2] > lowest_m and vehicle.velocity_mps[2] < _LEVELLED_MPS):
            if not vehicle.armed or self._now_s - began_s > _SPOOL_UP_S + 2 * height_m / _CLIMB_MPS:
                said = self._autopilot.complaints(began_s)
                raise LaunchFailed(f"The drone did not climb to {height_m:g} m{said}. Check its propellers and load.")
            if vehicle.position_m[2] < height_m / 2 or vehicle.velocity_mps[2] > _LEVELLED_MPS:
                rising_s = self._now_s
            elif not self._is_guided and self._now_s - rising_s > _LEVELLED_S:
                self._is_guided = True
                self._guidance.go(Move((0.0, 0.0, height_m - float(vehicle.position_m[2])), _CLIMB_MPS))
            yield
