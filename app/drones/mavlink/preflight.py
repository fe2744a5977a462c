"""Why a drone that has been found must not take off. Each answer is one line with the mend, or None."""

from app.drones.mavlink.autopilot import Autopilot
from app.drones.mavlink.failsafes import Unsafe, failsafe_of
from app.drones.mavlink.outfit import Outfit

FIND_S = 8.0  # For a first heartbeat.
NO_HEARTBEAT = (
    "No autopilot's heartbeat arrives. "
    "Switch the drone on, check the connection in its URL, and let its port in through the firewall."
)
ARMED = "The drone is already armed, so someone else may be flying it. Land and disarm it, and start again."
NO_TELEMETRY = (
    "The autopilot does not send its attitude when asked. Check that the link carries both ways, and speaks MAVLink 2."
)
NO_FIX = "The drone has no 3D GPS fix. Put it under open sky, away from walls, and wait a minute."
NO_BATTERY = (
    "The autopilot does not know its battery's charge. "
    "Set up its battery monitor, or fit a full one and give the minutes that it lasts with ?endurance=N in the URL."
)


def unsafe_failsafe(autopilot: Autopilot) -> str | None:
    try:
        failsafe_of(autopilot.stack, autopilot.parameters.values)
    except Unsafe as error:
        return str(error)
    return None


def lasting_objection(autopilot: Autopilot) -> str | None:
    """One that waiting does not mend."""
    if autopilot.vehicle.armed:
        return ARMED
    return unsafe_failsafe(autopilot) if autopilot.parameters.is_read else None


def passing_objection(autopilot: Autopilot, outfit: Outfit, now_s: float) -> str | None:
    vehicle = autopilot.vehicle
    if not autopilot.is_mode_known(now_s):
        return NO_HEARTBEAT
    if not vehicle.has_sent("ATTITUDE"):
        return NO_TELEMETRY
    if vehicle.fix() is None or not vehicle.is_placed(now_s):
        return NO_FIX
    return None if vehicle.gauge.is_measured or outfit.endurance_s else NO_BATTERY
