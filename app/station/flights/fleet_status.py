"""One status for a whole fleet, for the top bar and for scripts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from app.messages import FlightStatus, Phase

# The first that any drone is in stands for the fleet.
_PHASES = (
    *(Phase.TAKEN_OVER, Phase.HOLDING, Phase.SURVEYING, Phase.CLIMBING, Phase.TAKING_OFF, Phase.CONNECTING),
    *(Phase.RETURNING, Phase.LANDING, Phase.MOTORS_CUT),
)


def fleet_status(statuses: Mapping[int, FlightStatus]) -> FlightStatus:
    """Of the drones that are not down: the lowest battery, the oldest news and the highest place."""
    aloft = {drone: status for drone, status in statuses.items() if status.phase is not Phase.LANDED} or statuses
    phases = [status.phase for status in aloft.values()]
    phase = next((phase for phase in _PHASES if phase in phases), phases[0])
    drones = sorted(drone for drone, status in aloft.items() if status.phase is phase)
    who = f"Drone {drones[0]}" if len(drones) == 1 else f"Drones {', '.join(map(str, drones))}"
    details = {aloft[drone].detail for drone in drones}
    words = [who * (len(drones) < len(statuses)), details.pop() if len(details) == 1 else ""]
    each = aloft.values()
    return replace(
        aloft[drones[0]],
        stamp_s=max(status.stamp_s for status in statuses.values()),
        detail=": ".join(filter(None, words)),
        airborne_s=max(status.airborne_s for status in statuses.values()),
        battery_pct=min(_known(status.battery_pct for status in each), default=None),
        telemetry_age_s=max(_known(status.telemetry_age_s for status in each), default=None),
        video_age_s=max(_known(status.video_age_s for status in each), default=None),
        pose_age_s=max(_known(status.pose_age_s for status in each), default=None),
        position_m=max(filter(None, (status.position_m for status in each)), key=lambda at_m: at_m[2], default=None),
        steerable=False,
    )


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]
