"""The driver of a PX4 or ArduPilot multicopter: a state machine on a `Link`."""

import math
from contextlib import suppress

from app.drones.interface import Capabilities, DroneState, Failsafe, Link, Manoeuvre, RangeAhead, Sticks, TakeOff
from app.drones.mavlink.failsafes import Unsafe, failsafe_of
from app.drones.mavlink.flying.control import Control
from app.drones.mavlink.outfit import Outfit
from app.drones.mavlink.preflight import FIND_S, NO_HEARTBEAT, lasting_objection, passing_objection
from app.drones.mavlink.session import Session
from app.messages import Message

_READY_S = 15.0  # From its first heartbeat.
_AS_NOMINAL = Outfit()


class MavlinkDriver:
    """It is READY only with a drone that is disarmed and fit to fly, and it moves none that it did not take off."""

    def __init__(self, link: Link, outfit: Outfit = _AS_NOMINAL) -> None:
        self._link, self._session = link, Session(link, outfit)
        self._control: Control | None = None
        self._refusal: str | None = None
        self._began_s = math.inf
        self._down_rad = 0.0

    @property
    def capabilities(self) -> Capabilities:
        return self._session.capabilities

    @property
    def state(self) -> DroneState:
        if self._control:
            return self._control.state
        return DroneState.UNREACHABLE if self._refusal else DroneState.CONNECTING

    @property
    def failure(self) -> str | None:
        return self._control.failure if self._control else self._refusal

    @property
    def under_way(self) -> bool:
        return self._control is not None and self._control.under_way

    @property
    def failsafe(self) -> Failsafe | None:
        if (autopilot := self._session.autopilot) and autopilot.parameters.is_read:  # Until then, a part would mislead.
            with suppress(Unsafe):
                return failsafe_of(autopilot.stack, autopilot.parameters.values)
        return None

    @property
    def range_ahead(self) -> RangeAhead | None:
        return self._session.autopilot.vehicle.range_ahead if self._session.autopilot else None

    def poll(self, now_s: float) -> list[Message]:
        session, self._began_s = self._session, min(self._began_s, now_s)
        news = session.receive(now_s)
        if self.state is DroneState.CONNECTING:
            self._connect(now_s)
        if self._control:
            self._control.watch_modes(session.modes_heard, now_s)
            self._control.fly(now_s)
        if not self._refusal:
            self._converse(now_s)
        return session.wire.take_log() + news

    def begin(self, manoeuvre: Manoeuvre, now_s: float) -> None:
        if not (control := self._in_hand("A manoeuvre cannot begin")):
            return
        if not isinstance(manoeuvre, TakeOff):
            control.move(manoeuvre, now_s)
        elif objection := self._objection(now_s):
            control.failure = objection
        else:
            control.take_off(manoeuvre)

    def steer(self, sticks: Sticks, now_s: float) -> None:
        if control := self._in_hand("The sticks cannot be used"):
            control.steer(sticks, now_s)

    def aim_camera(self, down_rad: float, now_s: float) -> None:
        self._down_rad = down_rad

    def stop(self, now_s: float) -> None:
        if self._control:
            self._control.stop(now_s)

    def land(self, now_s: float) -> None:
        if self._control:
            self._control.land(now_s)
            self._control.fly(now_s)

    def cut_motors(self, now_s: float) -> None:
        """The one order that still holds after a takeover, since it is the operator's last resort."""
        if self._control:
            self._control.cut_motors(now_s)
            self._control.fly(now_s)

    def close(self) -> None:
        self._link.close()

    def _in_hand(self, refused: str) -> Control | None:
        """A takeover can come between any two calls, so after one an order is dropped and is no error."""
        if self.state not in (DroneState.READY, DroneState.TAKEN_OVER):
            raise RuntimeError(f"{refused} while the drone is {self.state}")
        return self._control if self.state is DroneState.READY else None

    def _objection(self, now_s: float) -> str | None:
        session, autopilot = self._session, self._session.autopilot
        assert autopilot is not None
        return (
            session.wrong_vehicle or lasting_objection(autopilot) or passing_objection(autopilot, session.outfit, now_s)
        )

    def _connect(self, now_s: float) -> None:
        session, autopilot = self._session, self._session.autopilot
        if autopilot is None:
            if now_s - self._began_s > FIND_S:
                self._refusal = session.wrong_vehicle or session.fault("link fault", now_s) or NO_HEARTBEAT
        elif lasting := session.wrong_vehicle or lasting_objection(autopilot):
            self._refusal = lasting
        elif not (autopilot.parameters.is_read and session.is_alone(now_s)):
            self._refusal = NO_HEARTBEAT if autopilot.is_lost(now_s) else None
        elif (objection := self._objection(now_s)) is None:
            if autopilot.gimbal.fitted is not None or now_s - autopilot.found_s > _READY_S:
                self._control = Control(autopilot)
        elif now_s - autopilot.found_s > _READY_S:
            self._refusal = objection

    def _converse(self, now_s: float) -> None:
        session, autopilot = self._session, self._session.autopilot
        session.beat(now_s)
        if autopilot is None or not autopilot.is_mode_known(now_s):
            return
        if self.state is not DroneState.TAKEN_OVER and (self._control or session.is_alone(now_s)):
            autopilot.gimbal.aim(self._down_rad)
            autopilot.gimbal.keep_aimed(now_s)
        autopilot.keep_informed(now_s)
        autopilot.commands.repeat(now_s)
