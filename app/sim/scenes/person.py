"""A person 1.75 m tall, standing on the origin and facing along x."""

from dataclasses import dataclass

from app.sim.scenes.scene import Colour, Part, placed
from app.sim.scenes.shapes import box, lathe

_SHIRT: Colour = (0.95, 0.3, 0.22)
_TROUSERS: Colour = (0.24, 0.32, 0.55)
_SKIN: Colour = (0.95, 0.76, 0.66)
_DARK: Colour = (0.24, 0.18, 0.14)


@dataclass(frozen=True)
class Limb:
    parts: list[Part]
    hinge_m: float  # The height that it hangs from.
    swing: float  # As a share of the left leg's.


def limbs() -> list[Limb]:
    body = [lathe("cloth", [(0.16, 0.86), (0.16, 1.1), (0.19, 1.38), (0.15, 1.47), (0.05, 1.5)], 10, _SHIRT)]
    body += [lathe("plaster", [(0.05, 1.48), (0.05, 1.53), (0.085, 1.58), (0.095, 1.67)], 10, _SKIN)]
    body += [lathe("plaster", [(0.1, 1.66), (0.085, 1.72), (0.0, 1.75)], 10, _DARK)]
    leg = [lathe("cloth", [(0.05, 0.06), (0.065, 0.48), (0.09, 0.92)], 8, _TROUSERS)]
    leg += box("plaster", (-0.07, 0.17), (-0.05, 0.05), (0.0, 0.07), _DARK)
    arm = [lathe("cloth", [(0.04, 0.88), (0.055, 1.4), (0.0, 1.46)], 8, _SHIRT)]
    arm += [lathe("plaster", [(0.0, 0.74), (0.04, 0.8), (0.03, 0.89)], 8, _SKIN)]
    legs = [Limb(placed(leg, 0.0, 0.085 * side), 0.9, side) for side in (1, -1)]
    arms = [Limb(placed(arm, 0.0, 0.22 * side), 1.42, -0.8 * side) for side in (1, -1)]
    return [Limb(body, 0.0, 0.0), *legs, *arms]
