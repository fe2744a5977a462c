"""Whose turn it is to take off. The highest layer goes first, so that nobody climbs through another's."""

from collections.abc import Mapping, Sequence

from app.flight.fleet.berths import LAYER_GAP_M, Berth
from app.flight.fleet.claims import SILENT_S, Claim
from app.flight.fleet.separation import STILL, Own, bearing_down, in_the_column
from app.messages import Duty, MemberStatus

_SETTLING_S = 1.0  # The others get their assignments at the same moment, and must be heard first.
_TURN_S = 25.0  # For each drone ahead. One that takes longer is not waited for.
_AWAY_M = 1.5 * LAYER_GAP_M
_TAKEOFF_M = 5.0  # A drone's own take-off goes no higher, and stops for nothing.


def before_its_turn(
    berth: Berth, berths: Sequence[Berth], neighbours: Mapping[int, MemberStatus], waited_s: float, now_s: float
) -> str | None:
    if waited_s < _SETTLING_S:
        return "Waiting for the other drones"
    ahead = [each.drone for each in berths if (each.height_m, -each.drone) > (berth.height_m, -berth.drone)]
    is_patient = waited_s < _TURN_S * len(ahead)
    for drone, status in neighbours.items():
        is_next = status.duty is Duty.WAITING and status.revision > 0 and drone in ahead and is_patient
        is_leaving = status.duty is Duty.CLIMBING and status.position_m[2] < _AWAY_M
        if (is_next or is_leaving) and now_s - status.stamp_s < SILENT_S:
            return f"Waiting for drone {drone} to take off"
    return None


def over_the_pad(berth: Berth, error_m: float, claims: Sequence[Claim]) -> str | None:
    own = Own((*berth.pad.place_m, _TAKEOFF_M), STILL, error_m)
    blockers = in_the_column(own, claims) + bearing_down(own, claims)
    return f"Waiting for drone {blockers[0].drone} to be clear of the pad" if blockers else None
