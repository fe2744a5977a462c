"""The checks on the ground that are the same for every drone."""

import math
from functools import partial

from app.drones.light import DARK_PCT, DIM_PCT, MORE_LIGHT, TOO_DARK
from app.drones.readings import Readings
from app.flight.safety.rules import Limits
from app.messages import Telemetry
from app.runtime.unpiloted.findings import Finding, Verdict

TELEMETRY_WAIT_S = 3.0
VIDEO_WAIT_S = 10.0  # Time for a stalled stream to be restarted, and for a few key pictures.
_FEWEST_LINES_HZ, _FEWEST_PICTURES_HZ = 5.0, 6.0
_LONGEST_GAP_S = 1.0
_SOME_DAMAGE, _TOO_MUCH_DAMAGE = 0.1, 0.6
_FULL_PCT = 90.0
_TILTED_RAD = math.radians(10)
_NEARER = "Move this computer nearer to the drone, and away from other Wi-Fi"


def check_telemetry(readings: Readings, absent: Finding) -> Finding:
    """`absent` is the fault if none ever comes."""
    lines, found = readings.lines, partial(Finding, "telemetry")
    if lines.age_s == math.inf:
        if (readings.idle_s or 0.0) < TELEMETRY_WAIT_S:
            return found(Verdict.MEASURING)
        return absent
    if lines.age_s > TELEMETRY_WAIT_S:
        return found(Verdict.FAULT, None, f"The link is poor: no telemetry has come for {lines.age_s:.0f} s", _NEARER)
    if lines.rate_hz is None:
        return found(Verdict.GOOD)
    value = f"{lines.rate_hz:.0f} Hz"
    if lines.rate_hz < _FEWEST_LINES_HZ or lines.longest_gap_s > _LONGEST_GAP_S:
        cause = f"The link is poor: telemetry comes at {value} of 10, with gaps of {lines.longest_gap_s:.1f} s"
        return found(Verdict.WARNING, value, cause, _NEARER)
    return found(Verdict.GOOD, value)


def check_video(readings: Readings, absent: Finding) -> Finding:
    pictures, frames, found = readings.video.pictures, readings.video.frames, partial(Finding, "video")
    if frames.age_s > VIDEO_WAIT_S:
        if (readings.idle_s or 0.0) < VIDEO_WAIT_S:
            return found(Verdict.MEASURING)
        if pictures.age_s == math.inf:
            return absent
        if pictures.age_s > VIDEO_WAIT_S / 2:
            return found(Verdict.FAULT, None, "The video has stopped", "Switch the drone off and on again")
        return found(Verdict.FAULT, None, "The video is poor: its pictures arrive too damaged to be shown", _NEARER)
    if frames.rate_hz is None:
        return found(Verdict.MEASURING)
    value = f"{frames.rate_hz:.0f} frames/s"
    if (damaged_share := readings.video.damaged_share) > _SOME_DAMAGE:
        verdict = Verdict.FAULT if damaged_share > _TOO_MUCH_DAMAGE else Verdict.WARNING
        cause = f"The video is poor: {100 * damaged_share:.0f} % of its pictures are damaged on the way"
        return found(verdict, value, cause, _NEARER)
    if frames.rate_hz < _FEWEST_PICTURES_HZ or frames.longest_gap_s > _LONGEST_GAP_S:
        cause = f"The video is poor: {value}, with gaps of {frames.longest_gap_s:.1f} s"
        return found(Verdict.WARNING, value, cause, f"{_NEARER}, and close busy programs")
    return found(Verdict.GOOD, value)


def check_stance(telemetry: Telemetry) -> Finding:
    found = partial(Finding, "stance")
    tilt_rad = math.hypot(telemetry.pitch_rad, telemetry.roll_rad)
    value = f"{math.degrees(tilt_rad):.0f}° from level"
    if tilt_rad > _TILTED_RAD:
        return found(Verdict.WARNING, value, "The drone stands tilted", "Put it on a level spot, or on a board")
    return found(Verdict.GOOD, value)


def check_battery(charge_pct: float, limits: Limits, plan_minutes: float | None) -> Finding:
    found, value = partial(Finding, "battery"), f"{charge_pct:.0f} %"
    if charge_pct < limits.takeoff_pct:
        cause = f"The battery is low: it is at {value}, and a take-off needs {limits.takeoff_pct:.0f} %"
        return found(Verdict.FAULT, value, cause, "Fit a charged one")
    if plan_minutes is None:
        return found(Verdict.GOOD, value)
    needed_pct = limits.reserve_pct + 60 * plan_minutes * limits.drain_pct_per_s
    value += f", plan needs {needed_pct:.0f} %" if needed_pct <= 100 else ", plan needs a swap"
    if charge_pct < min(needed_pct, _FULL_PCT):
        cause = "The battery will not last the plan, so the drone will come home early"
        return found(Verdict.WARNING, value, cause, "Fit a full one, or have one ready to resume with")
    return found(Verdict.GOOD, value)


def check_light(brightness_pct: float) -> Finding:
    found, value = partial(Finding, "light"), f"{brightness_pct:.0f} % of white"
    if brightness_pct < DARK_PCT:
        return found(Verdict.FAULT, value, TOO_DARK, MORE_LIGHT)
    if brightness_pct < DIM_PCT:
        return found(
            Verdict.WARNING, value, "The light is dim, so the drone may drift and its pictures blur", MORE_LIGHT
        )
    return found(Verdict.GOOD, value)
