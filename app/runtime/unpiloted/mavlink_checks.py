"""A MAVLink drone's checks on the ground."""

import math
from functools import partial

from app.drones.mavlink.preflight import ARMED, FIND_S, NO_BATTERY, NO_FIX, NO_HEARTBEAT, NO_TELEMETRY
from app.drones.mavlink.watch import MavlinkReadings
from app.drones.readings import SILENT_S
from app.flight.safety.rules import Limits
from app.messages import Telemetry
from app.runtime.unpiloted.drone_checks import (
    TELEMETRY_WAIT_S,
    check_battery,
    check_stance,
    check_telemetry,
    check_video,
)
from app.runtime.unpiloted.findings import Finding, Verdict, fault_from

MAVLINK_CHECKS = "ports", "answer", "failsafe", "stance", "telemetry", "gps", "battery", "video", "camera", "light"
_TOLD_S = 10.0  # A slow link has brought each message that was asked for by then.
_ROUGH_M = 5.0
_CORRECTIONS_S = 10.0
_NO_VIDEO = (
    "No video arrives. Give the camera's address with ?video=rtsp://HOST/PATH or ?video=udp://HOST:PORT "
    "in the drone's URL, and let it in through the firewall."
)


def check_mavlink(seen: MavlinkReadings, limits: Limits | None, plan_minutes: float | None = None) -> list[Finding]:
    """With no limits the battery's charge is left for the pilot to judge."""
    answer = _answer(seen)
    if answer.verdict is not Verdict.GOOD:
        return [answer]
    if seen.armed:  # It is asked nothing, so the rest may never be known.
        return [answer, fault_from("stance", ARMED)]
    findings = [answer, _failsafe(seen), check_telemetry(seen, _once_told(seen, "telemetry", NO_TELEMETRY))]
    if seen.telemetry and seen.lines.age_s <= TELEMETRY_WAIT_S:
        findings += [check_stance(seen.telemetry), _gps(seen, seen.telemetry)]
        if not (seen.battery_measured or seen.outfit.endurance_s):
            findings.append(_once_told(seen, "battery", NO_BATTERY))
        elif limits:
            findings.append(check_battery(seen.telemetry.battery_pct, limits, plan_minutes))
    absent = fault_from("video", seen.video_fault or _NO_VIDEO)
    return [*findings, check_video(seen, absent), _camera(seen)]


def _answer(seen: MavlinkReadings) -> Finding:
    if seen.silent_s > SILENT_S:
        is_early = seen.watched_s < FIND_S
        return Finding("answer", Verdict.MEASURING) if is_early else fault_from("answer", seen.refusal or NO_HEARTBEAT)
    if seen.refusal:
        return fault_from("answer", seen.refusal)
    return Finding("answer", Verdict.GOOD if seen.is_alone else Verdict.MEASURING, seen.stack)


def _once_told(seen: MavlinkReadings, name: str, fault: str) -> Finding:
    return fault_from(name, fault) if (seen.idle_s or 0.0) > _TOLD_S else Finding(name, Verdict.MEASURING)


def _failsafe(seen: MavlinkReadings) -> Finding:
    if (failsafe := seen.failsafe) is None:
        return Finding("failsafe", Verdict.MEASURING)
    if isinstance(failsafe, str):
        return fault_from("failsafe", failsafe)
    value = f"{failsafe.action}s after {failsafe.after_s:g} s"
    if failsafe.action == "hold":
        cause = "If the link is lost the drone only hovers, until someone lands it"
        return Finding("failsafe", Verdict.WARNING, value, cause, "Set its link-loss failsafe to return or land")
    if failsafe.action == "return" and failsafe.return_height_m is not None:
        value += f", at {failsafe.return_height_m:g} m or more"
    return Finding("failsafe", Verdict.GOOD, value)


def _gps(seen: MavlinkReadings, telemetry: Telemetry) -> Finding:
    if (fix := telemetry.fix) is None:
        return _once_told(seen, "gps", NO_FIX)
    value = f"{fix.kind.upper()}, ±{fix.error_m:.2f} m" + (f", {seen.satellites} satellites" if seen.satellites else "")
    warning = partial(Finding, "gps", Verdict.WARNING, value)
    if fix.error_m > _ROUGH_M:
        return warning("The GPS fix is rough", "Put the drone under open sky, away from walls, and wait a minute")
    if seen.wants_corrections and seen.corrected_age_s > _CORRECTIONS_S:
        return warning("No RTK corrections arrive", "Check the address, login and mount point in rtcm=")
    return Finding("gps", Verdict.GOOD, value)


def _camera(seen: MavlinkReadings) -> Finding:
    if seen.gimbal is None:
        return Finding("camera", Verdict.MEASURING)
    fitted = seen.outfit.capabilities
    across_deg = math.degrees(2 * math.atan(fitted.camera.width / 2 / fitted.camera.fx))
    mount = "on a gimbal" if seen.gimbal else f"fixed {math.degrees(fitted.camera_tilt_down_rad):.0f}° down"
    value = f"{across_deg:.0f}° across, {mount}"
    if seen.outfit.camera is None:
        mend = "Give ?camera=FILE from `meshpilot calibrate`, or ?fov=DEGREES, in the drone's URL"
        return Finding("camera", Verdict.WARNING, value, "The lens is not known, so its view is presumed", mend)
    return Finding("camera", Verdict.GOOD, value)
