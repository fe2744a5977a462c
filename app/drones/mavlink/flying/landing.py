"""Insists on a landing, or on a motor cut, until the heartbeat shows the motors off."""

import math

from pymavlink.dialects.v20 import common as mav

from app.drones.mavlink.autopilot import Autopilot
from app.drones.mavlink.commands import Exchange
from app.drones.mavlink.flying.custody import Custody
from app.drones.mavlink.flying.guidance import Guidance
from app.drones.mavlink.stacks import DISARM, FLIGHT_COMMANDS, FORCED_DISARM, PX4

_AGAIN_S = 1.0
_JUST_HEARD_S = 0.3  # A change of mode goes only just after a heartbeat has shown that nobody has taken over.
_ARMING_S = 2.0  # A drone that was asked to arm may still do so within this.
_SETTLED_S = 3.0  # On the ground, after which it is asked to disarm.
_UNHEARD_S = 20.0
_REFUSED_S = 20.0
_LONGEST_S, _SLOWEST_MPS = 180.0, 0.3
_CUT_AGAIN_S, _LONGEST_CUT_S = 0.2, 10.0
_UNHEARD = "The link is lost, so the landing is left to the autopilot's failsafe. Watch the drone, and take over."
_UNSEEN = "The drone did not show that its motors stopped. Keep clear of it, and check that it is down."


class Landing:
    def __init__(
        self, autopilot: Autopilot, guidance: Guidance, custody: Custody, arming_s: float, lifted: bool, now_s: float
    ) -> None:
        """`arming_s` is when it was last asked to arm. If it has not been `lifted`, it need only be disarmed."""
        self._autopilot, self._guidance, self._custody = autopilot, guidance, custody
        self._arming_s, self._lifted = arming_s, lifted
        self._aloft_s = self._obeyed_s = self._due_s = now_s
        self._deadline_s = now_s + _LONGEST_S + abs(float(autopilot.vehicle.position_m[2])) / _SLOWEST_MPS
        self._since_s = now_s
        self._exchange: Exchange | None = None
        self.failure: str | None = None
        guidance.halt()

    def insist(self, now_s: float) -> bool:
        """True when it is over. `failure` is set if it was not seen down."""
        autopilot, vehicle = self._autopilot, self._autopilot.vehicle
        if not vehicle.armed and vehicle.beat_s >= self._arming_s + _ARMING_S:
            return True
        if not autopilot.is_mode_known(now_s):
            autopilot.commands.withdraw(*FLIGHT_COMMANDS)
            self.failure = _UNHEARD if now_s - vehicle.beat_s > _UNHEARD_S else None
            self._obeyed_s = now_s
            return self.failure is not None
        if not vehicle.says_landed:
            self._aloft_s = now_s
        if vehicle.mode == autopilot.stack.landing:
            self._obeyed_s = now_s
        elif vehicle.mode == autopilot.stack.external and (self._exchange is None or autopilot.stack is PX4):
            self._guidance.send(now_s, may_hold=False)  # It stops at once, and PX4 meanwhile stays in OFFBOARD.
        if now_s - self._obeyed_s > _REFUSED_S or now_s > self._deadline_s:
            said = autopilot.complaints(self._since_s)
            self.failure = f"The drone did not land when told to{said}. Land it with its remote control."
        elif now_s >= self._due_s and not self._is_in_progress(now_s):
            autopilot.commands.withdraw(*FLIGHT_COMMANDS)
            if vehicle.armed and now_s - vehicle.beat_s <= _JUST_HEARD_S:
                self._ask(now_s)
        return self.failure is not None

    def _is_in_progress(self, now_s: float) -> bool:
        exchange = self._exchange
        return exchange is not None and exchange.result == mav.MAV_RESULT_IN_PROGRESS and now_s < exchange.due_s

    def _ask(self, now_s: float) -> None:
        autopilot, vehicle, stack = self._autopilot, self._autopilot.vehicle, self._autopilot.stack
        if not (self._lifted or vehicle.airborne) or now_s - self._aloft_s >= _SETTLED_S:
            command = DISARM
        elif vehicle.mode != stack.landing:  # If one way is not obeyed, the other may be.
            by_mode = self._exchange is not None and self._exchange.command is stack.land
            command = stack.set_mode(stack.landing) if by_mode else stack.land
            self._custody.expect(stack.landing)
        else:
            return
        self._exchange, self._due_s = autopilot.commands.ask(command, now_s), now_s + _AGAIN_S


class MotorCut:
    def __init__(self, autopilot: Autopilot, now_s: float) -> None:
        self._autopilot, self._since_s, self._due_s = autopilot, now_s, -math.inf
        self.failure: str | None = None

    def insist(self, now_s: float) -> bool:
        vehicle = self._autopilot.vehicle
        if not vehicle.armed and vehicle.beat_s >= self._since_s + _ARMING_S:
            return True
        if now_s - self._since_s > _LONGEST_CUT_S:
            self.failure = _UNSEEN
        elif now_s >= self._due_s:
            self._due_s = now_s + _CUT_AGAIN_S
            self._autopilot.commands.ask(FORCED_DISARM, now_s)
        return self.failure is not None
