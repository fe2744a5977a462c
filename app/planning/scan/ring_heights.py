"""How high to circle a target."""

import math

from app.geometry.aircraft import PALM_SIZED, Aircraft

UNDER_CEILING_M = 0.6

_LOWEST_RING_M = 1.5
_OVERLAP = 0.15  # Of the picture's height, between one ring and the next.
_STRIP_M = 0.4  # So little above the last ring is left to the views that follow.
_OVER_ROOF = 0.6  # In stand-offs. From there a gimballed camera takes in the roof to its middle,
_ROOF_RING_SEES_BELOW = 1.5  # and the wall down to so far below itself.
_WORTH_CLIMBING = 0.3
_UNDER_EAVES = 0.5  # A ring from above follows, so the first stays low, where it sees into porches.


def highest_seen_m(standoff_m: float, ceiling_m: float, aircraft: Aircraft = PALM_SIZED) -> float:
    return ceiling_m - UNDER_CEILING_M + aircraft.sees_above * standoff_m


def ring_heights_m(
    target_height_m: float, standoff_m: float, ceiling_m: float, aircraft: Aircraft = PALM_SIZED
) -> list[float]:
    """From as high as still shows the target's foot, in even rises to where its top shows."""
    highest_m, below, above = ceiling_m - UNDER_CEILING_M, aircraft.sees_below, aircraft.sees_above
    foot_shown_m = (min(below, _UNDER_EAVES) if aircraft.gimbal else below + 0.04) * standoff_m  # Its foot is ground.
    first_m = min(max(_LOWEST_RING_M + aircraft.bulk_m, foot_shown_m), highest_m)
    largest_rise_m = (1 - _OVERLAP) * (below + above) * standoff_m
    if aircraft.gimbal:
        last_m = min(target_height_m + _OVER_ROOF * standoff_m, highest_m)
        if last_m - first_m < _WORTH_CLIMBING * standoff_m:
            return [first_m]
        between_m = last_m - first_m - (_ROOF_RING_SEES_BELOW + above) * standoff_m - _STRIP_M
        rises = 1 + max(math.ceil(between_m / largest_rise_m), 0)
    else:
        needed_m = min(target_height_m - _STRIP_M - above * standoff_m, highest_m) - first_m
        if needed_m <= 0:
            return [first_m]
        rises = math.ceil(needed_m / largest_rise_m)
        # The last ring goes as high as it may, up to where it looks down on the roof.
        last_m = min(first_m + rises * largest_rise_m, target_height_m + 0.75 * below * standoff_m, highest_m)
    return [first_m + (last_m - first_m) * ring / rises for ring in range(rises + 1)]
