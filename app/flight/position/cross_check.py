"""Stuck and wrong data look healthy. Of commands, telemetry and camera, one that differs from both others is out."""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from app.flight.position.logbook import Entry
from app.geometry.arrays import Floats

_SHORTEST_M = 0.35  # Less is lost in the hover's wobble.
_LEAST_SHOWN = 0.4  # Of a move. The sticks' gains may be as low as 0.6.
_TURN_RAD = math.radians(5)


class Suspect(Enum):
    CAMERA = auto()
    TELEMETRY = auto()
    DRONE = auto()  # It did not do as it was told.


@dataclass(frozen=True, eq=False)
class Accounts:
    """Of the same second or few."""

    logged: Entry
    expected_m: Floats  # By the commands.
    seen_m: Floats
    seen_rad: float
    slack_m: float = 0.0  # What a small error of timing could explain.
    slack_rad: float = 0.0


def odd_one_out(accounts: Accounts, *, telemetry_believed: bool) -> Suspect | None:
    """Motion that the camera alone sees is not held against it: that is how wind looks."""
    (ordered_rad, reported_rad), (ordered_m, reported_m) = accounts.logged.turns_rad, accounts.logged.ways_m
    expected_m, seen_m = math.hypot(*accounts.expected_m), math.hypot(*accounts.seen_m)
    shown_m = float(np.dot(accounts.seen_m, accounts.expected_m)) / max(expected_m, 1e-9)
    if min(expected_m, ordered_m) > _SHORTEST_M and shown_m < _LEAST_SHOWN * expected_m - accounts.slack_m:
        # Telemetry gives 55 to 90 % of a distance, and less at low speed. It never gives more.
        fell_short = telemetry_believed and reported_m < 1.1 * abs(shown_m) + 0.15 and shown_m > -_SHORTEST_M
        return Suspect.DRONE if fell_short else Suspect.CAMERA
    astray_m = math.dist(accounts.seen_m, accounts.expected_m)
    if astray_m > 0.5 + 0.4 * expected_m + accounts.slack_m and reported_m > max(0.4 * seen_m, ordered_m):
        return Suspect.DRONE

    slack_rad = _TURN_RAD + accounts.slack_rad
    as_reported = abs(accounts.seen_rad - reported_rad) <= slack_rad + 0.04 * abs(reported_rad)
    if abs(accounts.seen_rad - ordered_rad) > slack_rad + 0.45 * abs(ordered_rad):
        return Suspect.DRONE if as_reported else Suspect.CAMERA
    if not as_reported:
        camera_differs = abs(accounts.seen_rad - ordered_rad) > 2 * abs(reported_rad - ordered_rad)
        return Suspect.CAMERA if camera_differs and telemetry_believed else Suspect.TELEMETRY

    too_far = reported_m > 1.5 * max(ordered_m, seen_m) + 0.6
    too_short = min(ordered_m, seen_m) > 2.0 and reported_m < 0.15 * seen_m
    return Suspect.TELEMETRY if too_far or too_short else None


def dispute(logged: Entry) -> tuple[float, float]:
    """With no camera to settle it: by how many metres and radians commands and telemetry surely differ."""
    (ordered_rad, reported_rad), (ordered_m, reported_m) = logged.turns_rad, logged.ways_m
    way_m = max(ordered_m - 2.2 * reported_m - 0.7, 1.3 * (reported_m - 1.4 * ordered_m) - 0.4, 0.0)
    return way_m, abs(ordered_rad - reported_rad)
