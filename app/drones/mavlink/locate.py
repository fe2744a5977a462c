"""Where a stepped MAVLink drone stands."""

from app.drones.interface import Link
from app.drones.mavlink.outfit import Outfit
from app.drones.mavlink.watch import MavlinkWatch
from app.messages import GpsFix

LOCATE_S = 3.5
_TICK_S = 0.02


def locate_on(link: Link) -> GpsFix | None:
    """It takes the link from time 0 to LOCATE_S, and leaves it open."""
    watch = MavlinkWatch(link, Outfit(), 0.0)
    for tick in range(round(LOCATE_S / _TICK_S)):
        watch.poll(tick * _TICK_S)
    telemetry = watch.readings(LOCATE_S).telemetry
    return telemetry.fix if telemetry else None
