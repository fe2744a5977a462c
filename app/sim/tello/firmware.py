"""The Tello SDK's text commands: what each checks, does and answers."""

import math
from functools import partial

import numpy as np

from app.drones.rig_protocol import STICK_HOLD_S
from app.sim.body.airframe import Airframe, Phase
from app.sim.body.motion import arc_through, straight
from app.sim.faults.schedule import Schedule
from app.sim.options import Model, SimOptions
from app.sim.tello.instruments import Instruments
from app.sim.tello.verbs import DIRECTIONS, OUT_OF_RANGE, POINT_CM, PORT, QUERIES, Verb, too_near

_SILENCE_LANDS_S = 15.0
_LOW_BATTERY_PCT = 10
_HOLD_NEEDED_ABOVE_M, _NO_HOLD_LANDS_S = 6.0, 3.0
_NEED_POSITION_HOLD = *DIRECTIONS, "go", "curve"
_OK = "ok"


class Firmware:
    def __init__(self, airframe: Airframe, instruments: Instruments, options: SimOptions, faults: Schedule) -> None:
        self._airframe, self._instruments, self._model, self._faults = airframe, instruments, options.model, faults
        self._stick_hold_s = STICK_HOLD_S if options.rig else math.inf
        self._centre_sticks_s = math.inf
        self._verbs = {name: verb for name, verb in self._all_verbs().items() if verb.sdk <= self._model.sdk}
        self._speed_cmps = 100
        self._heard_s = self._had_hold_s = 0.0
        self._owes_reply = False
        self._auto_landing = False
        self.in_sdk_mode = False
        self.streaming = False
        self.host_ports: tuple[int, int] | None = None  # For state and video, once `port` has named them.

    def hear(self, text: str) -> str | None:
        """Carries out a command and gives its reply. A flight command's reply comes later, from `tick`."""
        if text == "command" and "unactivated" in self._faults:
            return "unactive"
        self.in_sdk_mode |= text == "command"
        if not self.in_sdk_mode:
            return None
        if not (text.endswith("?") and "strict-timer" in self._faults):
            self._heard_s = self._airframe.time_s
        name, *words = ["EXT tof?"] if text == "EXT tof?" else text.split(" ")
        verb = self._verbs.get(name)
        if verb is None:
            return f"unknown command: {text.partition(' ')[0]}"
        if refusal := verb.refusal_of(words):
            return None if name == "rc" else refusal
        if verb.flies and (refusal := self._why_not_fly(name)):
            return refusal
        reply = verb.run(*map(int, words))
        self._owes_reply |= reply is None and (verb.flies or name == "takeoff")
        return reply

    def tick(self) -> str | None:
        """Applies the failsafes, and gives the reply to a flight command that has just ended."""
        airframe = self._airframe
        self._auto_landing &= airframe.motors_on
        if airframe.time_s >= self._centre_sticks_s:
            self._set_sticks(0, 0, 0, 0)
        if self._owes_reply and not airframe.busy:
            self._owes_reply = False
            if self._model is Model.TT:
                self._heard_s = airframe.time_s
            return _OK
        if not airframe.motors_on or airframe.phase is Phase.LANDING:
            return None
        if airframe.up.place < _HOLD_NEEDED_ABOVE_M or self._has_hold():
            self._had_hold_s = airframe.time_s
        is_adrift = airframe.time_s - self._had_hold_s >= _NO_HOLD_LANDS_S
        is_silent = airframe.time_s - self._heard_s >= _SILENCE_LANDS_S
        abandoned = is_silent and not (airframe.busy and self._model is Model.TT)  # SDK 3.0 counts from a move's end.
        if abandoned or is_adrift or self._instruments.battery_pct <= _LOW_BATTERY_PCT:
            interrupted, self._owes_reply, self._auto_landing = self._owes_reply, False, True
            airframe.land()
            return "error Auto land" if interrupted else None
        return None

    def _all_verbs(self) -> dict[str, Verb]:
        verbs = {
            "command": Verb(lambda: _OK),
            "takeoff": Verb(self._take_off),
            "land": Verb(self._airframe.land, flies=True),
            "emergency": Verb(self._emergency),
            "stop": Verb(self._stop, sdk=20),
            "streamon": Verb(partial(self._stream, True)),
            "streamoff": Verb(partial(self._stream, False)),
            "cw": Verb(lambda degrees: self._airframe.turn(-math.radians(degrees)), ((1, 360),), flies=True),
            "ccw": Verb(lambda degrees: self._airframe.turn(math.radians(degrees)), ((1, 360),), flies=True),
            "go": Verb(self._go, (*POINT_CM, (10, 100)), flies=True),
            "curve": Verb(self._curve, (*POINT_CM, *POINT_CM, (10, 60)), flies=True),
            "speed": Verb(self._set_speed, ((10, 100),)),
            "rc": Verb(self._set_sticks, ((-100, 100),) * 4),
            "mon": Verb(partial(self._look_for_pads, True), sdk=20),
            "moff": Verb(partial(self._look_for_pads, False), sdk=20),
            "mdirection": Verb(lambda _: _OK, ((0, 2),), sdk=20),
            "port": Verb(self._set_ports, (PORT, PORT), sdk=30),
            "speed?": Verb(lambda: f"{self._speed_cmps:.1f}"),
            "height?": Verb(lambda: f"{int(self._instruments.readings()['h']) // 10}dm"),
            "sdk?": Verb(lambda: str(self._model.sdk), sdk=20),
            "sn?": Verb(lambda: "0TQSIMULATED00", sdk=20),
            "hardware?": Verb(lambda: "RMTT", sdk=30),
            "EXT tof?": Verb(self._look_ahead, sdk=30),
        }
        verbs |= {name: Verb(partial(self._step, way), ((20, 500),), flies=True) for name, way in DIRECTIONS.items()}
        return verbs | {name: Verb(partial(self._answer, form)) for name, form in QUERIES.items()}

    def _has_hold(self) -> bool:
        return "no-imu" not in self._faults and "dark" not in self._faults

    def _why_not_fly(self, name: str) -> str | None:
        if refusal := self._why_not_stop():
            return refusal
        if self._airframe.busy or self._faults.strikes("not-joystick", 0.25):
            return "error Not joystick"
        return "error No valid imu" if name in _NEED_POSITION_HOLD and not self._has_hold() else None

    def _why_not_stop(self) -> str | None:
        if not self._airframe.motors_on:
            return "error Motor stop"
        return "error Auto land" if self._auto_landing else None

    def _answer(self, form: str) -> str:
        return form.format_map(self._instruments.readings())

    def _look_ahead(self) -> str:
        return (
            "unknown command: tof" if "ext-unknown" in self._faults else f"tof {self._instruments.forward_range_mm()}"
        )

    def _take_off(self) -> str | None:
        if self._airframe.phase is not Phase.GROUNDED or self._instruments.battery_pct <= _LOW_BATTERY_PCT:
            return "error"
        self._airframe.take_off()
        return None

    def _emergency(self) -> None:
        self._owes_reply = False
        self._airframe.cut_motors()

    def _stop(self) -> str:
        if refusal := self._why_not_stop():
            return refusal
        self._owes_reply = False
        self._airframe.stop()
        return _OK

    def _step(self, way: tuple[int, int, int], length_cm: int) -> None:
        self._fly_to(np.array(way) * length_cm, self._speed_cmps)

    def _go(self, x_cm: int, y_cm: int, z_cm: int, speed_cmps: int) -> str | None:
        if too_near(x_cm, y_cm, z_cm):
            return OUT_OF_RANGE
        self._fly_to(np.array([x_cm, y_cm, z_cm]), speed_cmps)
        return None

    def _fly_to(self, offset_cm: np.ndarray, speed_cmps: int) -> None:
        self._airframe.move(straight(*offset_cm / 100), math.hypot(*offset_cm) / 100, speed_cmps / 100)

    def _curve(self, *numbers: int) -> str | None:
        via_cm, end_cm, speed_cmps = numbers[:3], numbers[3:6], numbers[6]
        arc = arc_through(np.array(via_cm) / 100, np.array(end_cm) / 100)
        if too_near(*via_cm) or too_near(*end_cm) or arc is None or not 0.5 <= arc.radius_m <= 10:
            return OUT_OF_RANGE
        self._airframe.move(arc, arc.radius_m * arc.sweep_rad, speed_cmps / 100)
        return None

    def _set_sticks(self, right: int, forward: int, up: int, clockwise: int) -> None:
        self._airframe.set_sticks(forward, -right, up, -clockwise)
        self._centre_sticks_s = self._airframe.time_s + self._stick_hold_s

    def _set_speed(self, speed_cmps: int) -> str:
        self._speed_cmps = speed_cmps
        return _OK

    def _set_ports(self, state_port: int, video_port: int) -> str:
        self.host_ports = state_port, video_port
        return _OK

    def _stream(self, on: bool) -> str:
        self.streaming = on
        return _OK

    def _look_for_pads(self, on: bool) -> str:
        self._instruments.looking_for_pads = on
        return _OK
