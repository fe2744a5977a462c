"""From what is heard of a drone on the ground to the causes that would stop a flight, and their mends."""

from dataclasses import replace

from app.drones.mavlink import MAVLINK
from app.drones.mavlink.watch import MavlinkReadings
from app.drones.readings import Readings
from app.drones.tello.watch import TelloReadings
from app.flight.safety.rules import Limits
from app.geometry.aircraft import with_gps
from app.runtime.unpiloted.drone_checks import VIDEO_WAIT_S, check_light
from app.runtime.unpiloted.findings import Finding, Verdict
from app.runtime.unpiloted.mavlink_checks import MAVLINK_CHECKS, check_mavlink
from app.runtime.unpiloted.tello_checks import TELLO_CHECKS, check_tello, check_tello_link

CHECKS = tuple(dict.fromkeys((*TELLO_CHECKS, *MAVLINK_CHECKS)))
_WITH_GPS = with_gps(MAVLINK.camera, 0.0, gimbal=True)


def diagnose(
    seen: Readings | Finding | None, limits: Limits, plan_minutes: float | None = None, *, mavlink: bool = False
) -> list[Finding]:
    """Each check of its kind. `seen` is the fault if the link cannot be opened, and None if there is no word yet."""
    findings = [seen] if isinstance(seen, Finding) else []
    if isinstance(seen, TelloReadings):
        findings = check_tello(seen, limits, plan_minutes)
    elif isinstance(seen, MavlinkReadings):
        findings = check_mavlink(seen, replace(limits, drain_pct_per_s=_WITH_GPS.drain_pct_per_s), plan_minutes)
    if isinstance(seen, Readings):
        findings.append(Finding("ports", Verdict.GOOD))
        if seen.video.brightness_pct is not None and seen.video.frames.age_s <= VIDEO_WAIT_S:
            findings.append(check_light(seen.video.brightness_pct))
    by_name = {finding.name: finding for finding in findings}
    return [by_name.get(name, Finding(name, Verdict.UNKNOWN)) for name in (MAVLINK_CHECKS if mavlink else TELLO_CHECKS)]


def diagnose_link(seen: TelloReadings | MavlinkReadings) -> list[Finding]:
    """What is checked before a flight's stages are built."""
    return check_tello_link(seen) if isinstance(seen, TelloReadings) else check_mavlink(seen, limits=None)
