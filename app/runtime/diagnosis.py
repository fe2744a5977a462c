"""From what is heard of a drone on the ground to the causes that would stop a flight, and their mends."""

import math
from functools import partial

from app.drones.light import DARK_PCT, DIM_PCT, MORE_LIGHT, TOO_DARK
from app.drones.network import firewall_mend
from app.drones.tello_watch import SILENT_S, Readings
from app.flight.safety import Limits
from app.messages import Telemetry
from app.runtime.findings import Finding, Verdict, fault_from

CHECKS = "ports", "wifi", "answer", "commands", "telemetry", "video", "stance", "battery", "heat", "light"
_FIRST_REPLY_S = 1.0
_TELEMETRY_WAIT_S = 3.0
_VIDEO_WAIT_S = 10.0  # Time for a stalled stream to be restarted, and for a few key pictures.
_FEWEST_LINES_HZ, _FEWEST_PICTURES_HZ = 5.0, 6.0
_LONGEST_GAP_S = 1.0
_SOME_DAMAGE, _TOO_MUCH_DAMAGE = 0.1, 0.6
_WARM_C = 78.0  # About a minute before it switches off.
_FULL_PCT = 90.0
_TILTED_RAD = math.radians(10)
_NEARER = "Move this computer nearer to the drone, and away from other Wi-Fi"
_COOL = "Switch it off and let it cool in the shade: standing idle, it switches itself off after about four minutes"


def diagnose(seen: Readings | Finding | None, limits: Limits, plan_minutes: float | None = None) -> list[Finding]:
    """Every one of CHECKS. `seen` is the fault if the link cannot be opened, and None if there is no word yet."""
    if isinstance(seen, Readings):
        findings = [Finding("ports", Verdict.GOOD), *diagnose_link(seen)]
        if seen.silent_s <= SILENT_S and seen.idle_s is not None:
            findings.append(_video(seen))
        if seen.telemetry and seen.lines.age_s <= _TELEMETRY_WAIT_S:
            battery = _battery(seen.telemetry.battery_pct, limits, plan_minutes)
            findings += [_stance(seen.telemetry), battery, _heat(seen.telemetry.temperature_c, seen.idle_s, limits)]
        if seen.brightness_pct is not None and seen.frames.age_s <= _VIDEO_WAIT_S:
            findings.append(_light(seen.brightness_pct))
    else:
        findings = [seen] if seen else []
    by_name = {finding.name: finding for finding in findings}
    return [by_name.get(name, Finding(name, Verdict.UNKNOWN)) for name in CHECKS]


def diagnose_link(readings: Readings) -> list[Finding]:
    """From the Wi-Fi to the telemetry, as far as each step leads to the next."""
    if readings.silent_s > SILENT_S:
        return _silence(readings)
    heard = [Finding("wifi", Verdict.GOOD), Finding("answer", Verdict.GOOD)]
    if readings.telemetry and readings.telemetry.airborne:  # It is sent nothing, so the handshake may never end.
        return [*heard, _telemetry(readings)]
    if readings.refusal:
        return [*heard, fault_from("commands", readings.refusal)]
    if readings.idle_s is None:
        return [*heard, Finding("commands", Verdict.MEASURING)]
    return [*heard, Finding("commands", Verdict.GOOD), _telemetry(readings)]


def _silence(readings: Readings) -> list[Finding]:
    """A drone behind a router answers from another subnet, so the Wi-Fi is blamed only when nothing does."""
    host, last, waiting = readings.address.host, readings.telemetry, Finding("answer", Verdict.MEASURING)
    is_early = readings.watched_s < SILENT_S
    if last and last.temperature_c >= _WARM_C:  # Its Wi-Fi goes with it, which is not the cause.
        cause = f"The drone fell silent at {last.temperature_c:.0f} °C, so it has most likely switched off from heat"
        mend = "Let it cool in the shade, then switch it on and join its Wi-Fi again"
        return [Finding("answer", Verdict.FAULT, None, cause, mend)]
    if not readings.on_network:
        if readings.watched_s < _FIRST_REPLY_S:
            return [Finding("wifi", Verdict.MEASURING)]
        cause = f"This computer is not on the drone's Wi-Fi: it has no address on the network of {host}"
        mend = "Switch the drone on, wait until it blinks yellow, and join the network whose name starts TELLO or RMTT"
        return [Finding("wifi", Verdict.FAULT, None, cause, mend), *([waiting] if is_early else [])]
    cause = f"The drone does not answer, though this computer is on the network of {host}"
    mend = "Switch it on, close the Tello app on any phone, and check that this network is the drone's own"
    return [Finding("wifi", Verdict.GOOD), waiting if is_early else Finding("answer", Verdict.FAULT, None, cause, mend)]


def _telemetry(readings: Readings) -> Finding:
    lines, found = readings.lines, partial(Finding, "telemetry")
    if lines.age_s == math.inf:
        if (readings.idle_s or 0.0) < _TELEMETRY_WAIT_S:
            return found(Verdict.MEASURING)
        cause = "The drone answers but its telemetry does not arrive, so a firewall most likely blocks it"
        return found(Verdict.FAULT, None, cause, *firewall_mend(readings.address))
    if lines.age_s > _TELEMETRY_WAIT_S:
        return found(Verdict.FAULT, None, f"The link is poor: no telemetry has come for {lines.age_s:.0f} s", _NEARER)
    if lines.rate_hz is None:
        return found(Verdict.GOOD)
    value = f"{lines.rate_hz:.0f} Hz"
    if lines.rate_hz < _FEWEST_LINES_HZ or lines.longest_gap_s > _LONGEST_GAP_S:
        cause = f"The link is poor: telemetry comes at {value} of 10, with gaps of {lines.longest_gap_s:.1f} s"
        return found(Verdict.WARNING, value, cause, _NEARER)
    return found(Verdict.GOOD, value)


def _video(readings: Readings) -> Finding:
    pictures, frames, found = readings.pictures, readings.frames, partial(Finding, "video")
    if frames.age_s > _VIDEO_WAIT_S:
        if (readings.idle_s or 0.0) < _VIDEO_WAIT_S:
            return found(Verdict.MEASURING)
        if pictures.age_s == math.inf:
            cause = "The drone answers but its video does not arrive, so a firewall most likely blocks it"
            return found(Verdict.FAULT, None, cause, *firewall_mend(readings.address))
        if pictures.age_s > _VIDEO_WAIT_S / 2:
            return found(Verdict.FAULT, None, "The video has stopped", "Switch the drone off and on again")
        return found(Verdict.FAULT, None, "The video is poor: its pictures arrive too damaged to be shown", _NEARER)
    if frames.rate_hz is None:
        return found(Verdict.MEASURING)
    value = f"{frames.rate_hz:.0f} frames/s"
    if readings.damaged_share > _SOME_DAMAGE:
        verdict = Verdict.FAULT if readings.damaged_share > _TOO_MUCH_DAMAGE else Verdict.WARNING
        cause = f"The video is poor: {100 * readings.damaged_share:.0f} % of its pictures are damaged on the way"
        return found(verdict, value, cause, _NEARER)
    if frames.rate_hz < _FEWEST_PICTURES_HZ or frames.longest_gap_s > _LONGEST_GAP_S:
        cause = f"The video is poor: {value}, with gaps of {frames.longest_gap_s:.1f} s"
        return found(Verdict.WARNING, value, cause, f"{_NEARER}, and close busy programs")
    return found(Verdict.GOOD, value)


def _stance(telemetry: Telemetry) -> Finding:
    found = partial(Finding, "stance")
    if telemetry.airborne:
        mend = "Put it on its take-off point. If it is flying, stand clear: left alone, it lands within 15 s"
        return found(Verdict.FAULT, None, "The drone is not on the ground", mend)
    tilt_rad = math.hypot(telemetry.pitch_rad, telemetry.roll_rad)
    value = f"{math.degrees(tilt_rad):.0f}° from level"
    if tilt_rad > _TILTED_RAD:
        return found(Verdict.WARNING, value, "The drone stands tilted", "Put it on a level spot, or on a board")
    return found(Verdict.GOOD, value)


def _battery(charge_pct: float, limits: Limits, plan_minutes: float | None) -> Finding:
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


def _heat(temperature_c: float, idle_s: float | None, limits: Limits) -> Finding:
    minutes, seconds = divmod(int(idle_s or 0), 60)
    found, value = partial(Finding, "heat"), f"{temperature_c:.0f} °C, idle {minutes}:{seconds:02}"
    if temperature_c >= limits.hot_c:
        return found(Verdict.FAULT, value, f"The drone is too hot to fly, at {temperature_c:.0f} °C", _COOL)
    if temperature_c >= _WARM_C:
        mend = "Take off now, or switch it off until you are ready"
        return found(Verdict.WARNING, value, "The drone is getting hot, and will soon switch itself off", mend)
    return found(Verdict.GOOD, value)


def _light(brightness_pct: float) -> Finding:
    found, value = partial(Finding, "light"), f"{brightness_pct:.0f} % of white"
    if brightness_pct < DARK_PCT:
        return found(Verdict.FAULT, value, TOO_DARK, MORE_LIGHT)
    if brightness_pct < DIM_PCT:
        return found(
            Verdict.WARNING, value, "The light is dim, so the drone may drift and its pictures blur", MORE_LIGHT
        )
    return found(Verdict.GOOD, value)
