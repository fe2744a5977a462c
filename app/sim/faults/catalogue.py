"""What can go wrong with a simulated flight, and when. docs/simulator.md says what each fault does."""

import difflib
import math
import re
from dataclasses import dataclass

from app.errors import BadInput
from app.sim.unit import random_stream

POWER_ON = -math.inf  # As a start: the fault is there from the first, and its duration counts from then.

_PARTS = "video", "telemetry", "replies"
_KINDS = "off", "stuck", "garbage", "wrong", "slow", "delayed", "intermittent"
GRID = tuple(f"{part}-{kind}" for part in _PARTS for kind in _KINDS)
_SPELLS = (
    *GRID,
    *("link-outage", "stick-outage", "deaf", "video-loss", "video-stall", "black-frames", "range-lost"),
    *("no-imu", "dark", "glare", "person"),
)
_LASTING = (
    *("lost-command", "lost-reply", "late-reply", "binary-reply", "slow-ok", "takeoff-error", "not-joystick"),
    *("forced-stop", "strict-timer", "ext-keepalive", "ext-unknown", "sticks-weak", "sticks-strong", "move-error"),
    *("state-gaps", "state-cut", "odometry-short", "odometry-long", "yaw-drift", "height-stuck", "baro-dip"),
    *("battery-stuck", "video-midstream", "video-latency", "drift", "breeze", "gusts"),
)
_OF_THE_SITE = "slope", "long-grass"
_ON_THE_GROUND = "battery-low", "hot-start", "unactivated", "fan"
OF_A_LONE_TELLO = *_SPELLS, *_LASTING, *_OF_THE_SITE, *_ON_THE_GROUND
_OF_THE_RIG = "lidar-off", "lidar-stuck", "fix-stuck"
_MAVLINK_SPELLS = "pilot-takeover", "gps-loss", "gps-glitch", "battery-sag", "rates-reset"
_MAVLINK_SET_UP = "failsafe-off", "no-gimbal", "old-gimbal"
_OF_MAVLINK = *_MAVLINK_SPELLS, "arming-denied", *_MAVLINK_SET_UP
_UNTIMED = *_OF_THE_SITE, *_ON_THE_GROUND, *_MAVLINK_SET_UP
FAULT_NAMES = *OF_A_LONE_TELLO, *_OF_THE_RIG, *_OF_MAVLINK, "crossing-drone", "hovering-drone"

_NUMBER = r"\d+(?:\.\d+)?(?:e-\d+)?"
_FORM = re.compile(rf"(?:([1-9]\d{{0,3}}):)?([^@]*)(?:@(boot|{_NUMBER})(?:\+({_NUMBER}))?)?")
_LONG_OUTAGE_S, _LONG_OUTAGE_SHARE = 20.0, 0.25
_ENDLESS_SHARE = 0.15
_STARTS_S, _DURATIONS_S = (8.0, 120.0), (2.0, 20.0)


@dataclass(frozen=True)
class Fault:
    name: str
    start_s: float = POWER_ON  # From lift-off.
    duration_s: float = math.inf
    drone: int | None = None  # Of a fleet, counted from 1. None is every drone.

    def __post_init__(self) -> None:
        if self.name not in FAULT_NAMES:
            alike = " or ".join(difflib.get_close_matches(self.name, FAULT_NAMES, n=2))
            mend = f"Did you mean {alike}?" if alike else "`meshpilot sim --help` lists them."
            raise BadInput(f"There is no fault called {self.name!r}. {mend}")
        if not (self.start_s == POWER_ON or 0 <= self.start_s < 1e6) or not self.duration_s > 0:
            raise BadInput(f"The fault {self.name} would never happen. Start it from 0 s on, for more than 0 s.")

    def __str__(self) -> str:
        """As `parse_fault` reads it."""
        length = f"+{_plain(self.duration_s)}" if self.duration_s < 1e6 else ""
        name = self.name if self.drone is None else f"{self.drone}:{self.name}"
        if self.name in _UNTIMED or (self.start_s == POWER_ON and not length):
            return name
        return f"{name}@{'boot' if self.start_s == POWER_ON else _plain(self.start_s)}{length}"


def parse_fault(text: str) -> Fault:
    """[DRONE:]NAME[@START[+SECONDS]]. START is seconds from lift-off, or `boot`, which is also the default."""
    if not (parts := _FORM.fullmatch(text.strip())):
        form = "[DRONE:]NAME[@START[+SECONDS]]"
        raise BadInput(f"Cannot read the fault {text!r}. Write {form}, such as video-stuck@30+5.")
    drone, name, start, duration = parts.groups()
    if name in _UNTIMED and start is not None:
        raise BadInput(f"The fault {name} takes no times. Write its name alone.")
    if name in _OF_THE_SITE and drone is not None:
        raise BadInput(f"The fault {name} is the same for all the drones. Write its name alone.")
    start_s = POWER_ON if start in (None, "boot") else float(start)
    return Fault(name, start_s, float(duration or math.inf), None if drone is None else int(drone))


def typical_fault(name: str) -> Fault:
    """The fault at a time when it bites: a spell in mid-flight, or else all along."""
    if name not in (*_SPELLS, *_OF_THE_RIG, *_MAVLINK_SPELLS):
        return Fault(name)
    return Fault(name, 30.0, _LONG_OUTAGE_S if name.endswith("outage") else 10.0)


def random_faults(seed: int) -> tuple[Fault, ...]:
    """One to three, none of which keeps the drone on the ground. One draw in four has a link outage of 20 s."""
    rng = random_stream(seed, "faults")
    count, faults = int(rng.integers(1, 4)), []
    names = [*_SPELLS, *_LASTING, *_OF_THE_SITE]
    if rng.random() < _LONG_OUTAGE_SHARE:
        name = names.pop(names.index(str(rng.choice(["link-outage", "stick-outage"]))))
        faults.append(Fault(name, round(rng.uniform(*_STARTS_S), 1), _LONG_OUTAGE_S))
    for name in rng.choice(names, count - len(faults), replace=False).tolist():
        duration_s = math.inf if rng.random() < _ENDLESS_SHARE else round(rng.uniform(*_DURATIONS_S), 1)
        faults.append(Fault(name, round(rng.uniform(*_STARTS_S), 1), duration_s) if name in _SPELLS else Fault(name))
    return tuple(faults)


def _plain(seconds: float) -> str:
    return repr(abs(float(seconds))).removesuffix(".0")
