"""What anyone may know of the simulator without asking it: where its drones stand, and what each scene is made for."""

import math

from app.geometry.geodesy import Origin
from app.messages import Vector3

SUGGESTED_GOALS_M: dict[str, tuple[Vector3, ...]] = {
    "maze": ((26.0, 0.0, 1.2),),
    "l-corridor": ((16.0, -5.0, 1.2),),
    "yard": ((20.0, 0.0, 1.2),),
    "shelter": ((7.0, 0.0, 4.5), (0.0, 7.0, 4.5)),
    "u-buildings": ((11.5, 0.0, 1.2),),
    "roofed-u-small": ((8.0, 0.0, 1.2),),
    "roofed-u-large": ((9.0, 0.0, 1.2),),
    "open-field": ((16.0, 0.0, 2.0),),
}
RIG_SCENES = frozenset({"shelter", "u-buildings", "roofed-u-small", "roofed-u-large", "open-field"})
SIMULATED_ORIGIN = Origin(9.42, 48.37, heading_deg=90.0, altitude_m=740.0)  # So a scene's x is east and its y north.
PAD_SPACING_M = 8.0


def default_model(scene: str) -> str:
    """As `--model` takes it."""
    return "ardupilot" if scene == "village" else "tt"


def pad_in_row_m(index: int, first_m: tuple[float, float] = (0.0, 0.0), yaw_rad: float = 0.0) -> tuple[float, float]:
    """Where a fleet's drone stands in the scene: each to the left of the one before, and all facing the same way."""
    left_m = index * PAD_SPACING_M
    return first_m[0] - left_m * math.sin(yaw_rad), first_m[1] + left_m * math.cos(yaw_rad)
