"""How far off and how high to circle a target with a camera that cannot tilt."""

import math

SEES_BELOW, SEES_ABOVE = 0.66, 0.17  # Metres on a wall, for each metre of distance.
UNDER_CEILING_M = 0.6

_FOCAL_PX = 920.0
_LOWEST_RING_M = 1.5
_OVERLAP = 0.15  # Of the picture's height, between one ring and the next.
_STRIP_M = 0.4  # So little above the last ring is left to the views that follow.


def standoff_for_m(detail_mm: float) -> float:
    """The distance at which one pixel covers so many millimetres."""
    return detail_mm * _FOCAL_PX / 1000


def detail_at_mm(standoff_m: float) -> float:
    return standoff_m * 1000 / _FOCAL_PX


def highest_seen_m(standoff_m: float, ceiling_m: float) -> float:
    return ceiling_m - UNDER_CEILING_M + SEES_ABOVE * standoff_m


def ring_heights_m(target_height_m: float, standoff_m: float, ceiling_m: float) -> list[float]:
    """From as high as still shows the target's foot, in even rises to where its top shows."""
    highest_m = ceiling_m - UNDER_CEILING_M
    first_m = min(max(_LOWEST_RING_M, (SEES_BELOW + 0.04) * standoff_m), highest_m)  # The lowest 12 cm are ground.
    needed_m = min(target_height_m - _STRIP_M - SEES_ABOVE * standoff_m, highest_m) - first_m
    if needed_m <= 0:
        return [first_m]
    largest_rise_m = (1 - _OVERLAP) * (SEES_BELOW + SEES_ABOVE) * standoff_m
    rises = math.ceil(needed_m / largest_rise_m)
    # The last ring goes as high as it may, up to where it looks down on the roof.
    last_m = min(first_m + rises * largest_rise_m, target_height_m + 0.75 * SEES_BELOW * standoff_m, highest_m)
    return [first_m + (last_m - first_m) * ring / rises for ring in range(rises + 1)]
