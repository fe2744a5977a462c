"""A drone, as the survey's planner needs to know it."""

from dataclasses import dataclass

import shapely


@dataclass(frozen=True)
class Member:
    drone: int
    position_m: tuple[float, float, float]  # Its height is 0 on the ground.
    home_m: tuple[float, float]
    height_m: float  # At which it is to fly.
    seconds_left: float  # Until it must be down. The plan's budget caps it.
    keep_out_m: tuple[shapely.Geometry, ...] = ()  # Barred to this drone alone, at every height, and not widened.
    speed_mps: float | None = None  # If it is not the plan's.
