"""How far the drone may turn in one go."""

import math

from app.geometry.pose import wrap_rad

LARGEST_TURN_RAD = math.radians(33)  # The tracker needs its views to overlap.


def limited_rad(yaw_rad: float, wanted_rad: float, most_rad: float = LARGEST_TURN_RAD) -> float:
    """The heading after turning towards the wanted one."""
    return wrap_rad(yaw_rad + min(max(wrap_rad(wanted_rad - yaw_rad), -most_rad), most_rad))
