"""A Tello's checks on the ground."""

from functools import partial

from app.drones.network import firewall_mend
from app.drones.readings import SILENT_S
from app.drones.tello.handshake import FIXED_PORTS
from app.drones.tello.watch import TelloReadings
from app.flight.safety.rules import Limits
from app.runtime.unpiloted.drone_checks import (
    TELEMETRY_WAIT_S,
    check_battery,
    check_stance,
    check_telemetry,
    check_video,
)
from app.runtime.unpiloted.findings import Finding, Verdict, fault_from

TELLO_CHECKS = "ports", "wifi", "answer", "commands", "telemetry", "video", "stance", "battery", "heat", "light"
_FIRST_REPLY_S = 1.0
_WARM_C = 78.0  # About a minute before it switches off.
_COOL = "Switch it off and let it cool in the shade: standing idle, it switches itself off after about four minutes"
_ALOFT = Finding(
    "stance",
    Verdict.FAULT,
    cause="The drone is not on the ground",
    mend="Put it on its take-off point. If it is flying, stand clear: left alone, it lands within 15 s",
)


def check_tello(seen: TelloReadings, limits: Limits, plan_minutes: float | None) -> list[Finding]:
    findings = check_tello_link(seen)
    if seen.silent_s <= SILENT_S and seen.idle_s is not None:
        findings.append(check_video(seen, _blocked("video", seen)))
    if (telemetry := seen.telemetry) and seen.lines.age_s <= TELEMETRY_WAIT_S:
        findings += [
            _ALOFT if telemetry.airborne else check_stance(telemetry),
            check_battery(telemetry.battery_pct, limits, plan_minutes),
            _heat(telemetry.temperature_c, seen.idle_s, limits),
        ]
    return findings


def check_tello_link(readings: TelloReadings) -> list[Finding]:
    """From the Wi-Fi to the telemetry, as far as each step leads to the next."""
    if readings.silent_s > SILENT_S:
        return _silence(readings)
    heard = [Finding("wifi", Verdict.GOOD), Finding("answer", Verdict.GOOD)]
    if readings.telemetry and readings.telemetry.airborne:  # It is sent nothing, so the handshake may never end.
        return [*heard, check_telemetry(readings, _blocked("telemetry", readings))]
    if readings.refusal:
        return [*heard, fault_from("commands", readings.refusal)]
    if readings.idle_s is None:
        return [*heard, Finding("commands", Verdict.MEASURING)]
    return [*heard, Finding("commands", Verdict.GOOD), check_telemetry(readings, _blocked("telemetry", readings))]


def _silence(readings: TelloReadings) -> list[Finding]:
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


def _blocked(stream: str, readings: TelloReadings) -> Finding:
    if readings.has_wrong_ports:
        return fault_from(stream, FIXED_PORTS)
    cause = f"The drone answers but its {stream} does not arrive, so a firewall most likely blocks it"
    return Finding(stream, Verdict.FAULT, None, cause, *firewall_mend(readings.address))


def _heat(temperature_c: float, idle_s: float | None, limits: Limits) -> Finding:
    minutes, seconds = divmod(int(idle_s or 0), 60)
    found, value = partial(Finding, "heat"), f"{temperature_c:.0f} °C, idle {minutes}:{seconds:02}"
    if temperature_c >= limits.hot_c:
        return found(Verdict.FAULT, value, f"The drone is too hot to fly, at {temperature_c:.0f} °C", _COOL)
    if temperature_c >= _WARM_C:
        mend = "Take off now, or switch it off until you are ready"
        return found(Verdict.WARNING, value, "The drone is getting hot, and will soon switch itself off", mend)
    return found(Verdict.GOOD, value)
