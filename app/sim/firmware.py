"""The Tello SDK's text commands: what each checks, does and answers."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from app.sim.airframe import Airframe, Phase
from app.sim.instruments import Instruments
from app.sim.motion import arc_through, straight
from app.sim.options import Model

_SILENCE_LANDS_S = 15.0
_LOW_BATTERY_PCT = 10
_OK, _OUT_OF_RANGE = "ok", "out of range"
_DIRECTIONS = {
    "forward": (1, 0, 0),
    "back": (-1, 0, 0),
    "left": (0, 1, 0),
    "right": (0, -1, 0),
    "up": (0, 0, 1),
    "down": (0, 0, -1),
}
_POINT_CM = ((-500, 500),) * 3
_PORT = (1025, 65535)
# Filled from the state's readings.
_QUERIES = {"battery?": "{bat}", "time?": "{time}s", "wifi?": "90", "baro?": "{baro}", "temp?": "{templ}~{temph}C"}
_QUERIES |= {"attitude?": "pitch:{pitch};roll:{roll};yaw:{yaw};", "acceleration?": "agx:{agx};agy:{agy};agz:{agz};"}
_QUERIES |= {"tof?": "{tof}0mm"}


@dataclass(frozen=True)
class _Verb:
    run: Callable[..., str | None]  # Gives the reply, or None if there is none yet.
    ranges: tuple[tuple[int, int], ...] = ()  # One for each argument.
    sdk: int = 13
    flies: bool = False  # Needs a drone that hovers with nothing to do.


class Firmware:
    def __init__(self, airframe: Airframe, instruments: Instruments, model: Model) -> None:
        self._airframe, self._instruments, self._model = airframe, instruments, model
        self._verbs = {name: verb for name, verb in self._all_verbs().items() if verb.sdk <= model.sdk}
        self._speed_cmps = 100
        self._heard_s = 0.0
        self._owes_reply = False
        self._auto_landing = False
        self.in_sdk_mode = False
        self.streaming = False
        self.host_ports: tuple[int, int] | None = None  # For state and video, once `port` has named them.

    def hear(self, text: str) -> str | None:
        """Carries out a command and gives its reply. A flight command's reply comes later, from `tick`."""
        self.in_sdk_mode |= text == "command"
        if not self.in_sdk_mode:
            return None
        self._heard_s = self._airframe.time_s
        name, *words = ["EXT tof?"] if text == "EXT tof?" else text.split(" ")
        verb = self._verbs.get(name)
        if verb is None:
            return f"unknown command: {text.partition(' ')[0]}"
        if refusal := _check_arguments(verb, words):
            return None if name == "rc" else refusal
        if verb.flies and (refusal := self._why_not_fly()):
            return refusal
        reply = verb.run(*map(int, words))
        self._owes_reply |= reply is None and (verb.flies or name == "takeoff")
        return reply

    def tick(self) -> str | None:
        """Applies the failsafes, and gives the reply to a flight command that has just ended."""
        airframe = self._airframe
        self._auto_landing &= airframe.motors_on
        if self._owes_reply and not airframe.busy:
            self._owes_reply = False
            if self._model is Model.TT:
                self._heard_s = airframe.time_s
            return _OK
        if not airframe.motors_on or airframe.phase is Phase.LANDING:
            return None
        abandoned = not airframe.busy and airframe.time_s - self._heard_s >= _SILENCE_LANDS_S
        if abandoned or self._instruments.battery_pct <= _LOW_BATTERY_PCT:
            interrupted, self._owes_reply, self._auto_landing = self._owes_reply, False, True
            airframe.land()
            return "error Auto land" if interrupted else None
        return None

    def _all_verbs(self) -> dict[str, _Verb]:
        verbs = {
            "command": _Verb(lambda: _OK),
            "takeoff": _Verb(self._take_off),
            "land": _Verb(self._airframe.land, flies=True),
            "emergency": _Verb(self._emergency),
            "stop": _Verb(self._stop, sdk=20),
            "streamon": _Verb(partial(self._stream, True)),
            "streamoff": _Verb(partial(self._stream, False)),
            "cw": _Verb(lambda degrees: self._airframe.turn(-math.radians(degrees)), ((1, 360),), flies=True),
            "ccw": _Verb(lambda degrees: self._airframe.turn(math.radians(degrees)), ((1, 360),), flies=True),
            "go": _Verb(self._go, (*_POINT_CM, (10, 100)), flies=True),
            "curve": _Verb(self._curve, (*_POINT_CM, *_POINT_CM, (10, 60)), flies=True),
            "speed": _Verb(self._set_speed, ((10, 100),)),
            "rc": _Verb(self._set_sticks, ((-100, 100),) * 4),
            "mon": _Verb(partial(self._look_for_pads, True), sdk=20),
            "moff": _Verb(partial(self._look_for_pads, False), sdk=20),
            "mdirection": _Verb(lambda _: _OK, ((0, 2),), sdk=20),
            "port": _Verb(self._set_ports, (_PORT, _PORT), sdk=30),
            "speed?": _Verb(lambda: f"{self._speed_cmps:.1f}"),
            "height?": _Verb(lambda: f"{int(self._instruments.readings()['h']) // 10}dm"),
            "sdk?": _Verb(lambda: str(self._model.sdk), sdk=20),
            "sn?": _Verb(lambda: "0TQSIMULATED00", sdk=20),
            "hardware?": _Verb(lambda: "RMTT", sdk=30),
            "EXT tof?": _Verb(lambda: f"tof {self._instruments.forward_range_mm()}", sdk=30),
        }
        verbs |= {name: _Verb(partial(self._step, way), ((20, 500),), flies=True) for name, way in _DIRECTIONS.items()}
        return verbs | {name: _Verb(partial(self._answer, form)) for name, form in _QUERIES.items()}

    def _why_not_fly(self) -> str | None:
        return self._why_not_stop() or ("error Not joystick" if self._airframe.busy else None)

    def _why_not_stop(self) -> str | None:
        if not self._airframe.motors_on:
            return "error Motor stop"
        return "error Auto land" if self._auto_landing else None

    def _answer(self, form: str) -> str:
        return form.format_map(self._instruments.readings())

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
        if _too_near(x_cm, y_cm, z_cm):
            return _OUT_OF_RANGE
        self._fly_to(np.array([x_cm, y_cm, z_cm]), speed_cmps)
        return None

    def _fly_to(self, offset_cm: np.ndarray, speed_cmps: int) -> None:
        self._airframe.move(straight(*offset_cm / 100), math.hypot(*offset_cm) / 100, speed_cmps / 100)

    def _curve(self, *numbers: int) -> str | None:
        via_cm, end_cm, speed_cmps = numbers[:3], numbers[3:6], numbers[6]
        arc = arc_through(np.array(via_cm) / 100, np.array(end_cm) / 100)
        if _too_near(*via_cm) or _too_near(*end_cm) or arc is None or not 0.5 <= arc.radius_m <= 10:
            return _OUT_OF_RANGE
        self._airframe.move(arc, arc.radius_m * arc.sweep_rad, speed_cmps / 100)
        return None

    def _set_sticks(self, right: int, forward: int, up: int, clockwise: int) -> None:
        if self._airframe.phase is Phase.HOVERING:
            self._airframe.sticks = np.array([forward, -right, up, -clockwise], dtype=float)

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


def _check_arguments(verb: _Verb, words: list[str]) -> str | None:
    if len(words) != len(verb.ranges) or not all(re.fullmatch(r"-?[0-9]{1,9}", word) for word in words):
        return "error"
    inside = all(low <= int(word) <= high for word, (low, high) in zip(words, verb.ranges, strict=True))
    return None if inside else _OUT_OF_RANGE


def _too_near(*offset_cm: int) -> bool:
    return max(map(abs, offset_cm)) <= 20
