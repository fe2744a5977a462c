"""Buildings of any size, for places to fly through. Each stands on the origin; the seed picks its materials."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from app.sim.scenes.fittings import any_colour, panel
from app.sim.scenes.scene import WHITE, Part, placed
from app.sim.scenes.shapes import box, walls
from app.sim.scenes.targets import building, door

CLADDINGS = "planks", "brickwork", "masonry", "concrete"
BEHIND, RIGHT, AHEAD, LEFT = range(4)  # The sides that face -x, -y, x and y.
_WALL_M = 0.2


def house(rng: Generator, length_m: float, width_m: float, height_m: float, cladding: str | None = None) -> list[Part]:
    """Gabled, with its ridge along x."""
    eaves_m = max(height_m - 0.3 * width_m, min(2.0, height_m - 0.3))
    wall, roof = cladding or rng.choice(CLADDINGS), rng.choice(["felt", "clay"])
    shell = building(wall, roof, length_m / 2, width_m / 2, eaves_m, height_m, 0.15)
    return _weathered(rng, shell) + _openings(rng, length_m, width_m, eaves_m)


def block(rng: Generator, length_m: float, width_m: float, height_m: float, cladding: str | None = None) -> list[Part]:
    """With a flat roof."""
    x_m, y_m = length_m / 2, width_m / 2
    shell = walls(cladding or rng.choice(CLADDINGS), (-x_m, x_m), (-y_m, y_m), (0.0, height_m - 0.15))
    shell += box("felt", (-x_m - 0.08, x_m + 0.08), (-y_m - 0.08, y_m + 0.08), (height_m - 0.15, height_m))
    return _weathered(rng, shell) + _openings(rng, length_m, width_m, height_m - 0.15)


def free_wall(rng: Generator, length_m: float, height_m: float, cladding: str | None = None) -> list[Part]:
    """Along x."""
    x_m = -length_m / 2, length_m / 2
    shell = walls(cladding or rng.choice(CLADDINGS), x_m, (-0.15, 0.15), (0.0, height_m - 0.08))
    return _weathered(rng, shell) + box("stone", x_m, (-0.19, 0.19), (height_m - 0.08, height_m))


def shelter(
    rng: Generator, size_m: tuple[float, float, float], closed: Collection[int], cladding: str | None = None
) -> list[Part]:
    """A flat roof on four posts, with a wall on each of the `closed` sides. The size is that of the room inside."""
    x_m, y_m, top_m = size_m[0] / 2, size_m[1] / 2, size_m[2]
    wall, under_m = cladding or rng.choice(CLADDINGS), top_m - _WALL_M
    parts = box("felt", (-x_m - _WALL_M, x_m + _WALL_M), (-y_m - _WALL_M, y_m + _WALL_M), (under_m, top_m))
    for side in (BEHIND, RIGHT, AHEAD, LEFT):
        out_m, half_m = (x_m, y_m) if side in (BEHIND, AHEAD) else (y_m, x_m)
        behind = box("concrete", (-out_m - _WALL_M, -out_m), (-half_m - _WALL_M, -half_m), (0.0, under_m))
        if side in closed:
            behind += walls(wall, (-out_m - _WALL_M, -out_m), (-half_m, half_m), (0.0, under_m))
        parts += placed(behind, 0.0, 0.0, side * math.pi / 2)
    return _weathered(rng, parts)


def van(rng: Generator) -> list[Part]:
    length_m, top_m, paint = rng.uniform(1.9, 2.6), rng.uniform(1.4, 2.3), any_colour(rng, 1.0, 0.85)
    parts = box("metal", (-length_m, length_m), (-0.9, 0.9), (0.3, 0.95), paint)
    parts += box("glass", (-length_m + 0.1, length_m - 1.0), (-0.82, 0.82), (0.95, 1.35))
    parts += box("metal", (-length_m + 0.1, length_m - 1.05), (-0.83, 0.83), (1.35, top_m), paint)
    for x_m in (-length_m + 0.5, length_m - 1.1):
        parts += box("metal", (x_m, x_m + 0.6), (-0.92, 0.92), (0.0, 0.6), (0.12, 0.12, 0.12))
    return parts


def _weathered(rng: Generator, parts: list[Part]) -> list[Part]:
    """So that two buildings of one material differ."""
    tint, shift_m = any_colour(rng, rng.uniform(0.9, 1.2), 0.15), (rng.uniform(0, 10), 0.0)
    return [replace(part, tint=part.tint * tint, uv=part.uv + shift_m) for part in parts]


def _openings(rng: Generator, length_m: float, width_m: float, eaves_m: float) -> list[Part]:
    """A door, and plain windows: those of a scan's target would be most of a street's triangles."""
    parts, doorway = [], rng.integers(4)
    for turn, (span_m, out_m) in enumerate([(length_m, width_m / 2), (width_m, length_m / 2)] * 2):
        side, bays = [], int(span_m / rng.uniform(1.9, 3.0))
        for bay, x_m in enumerate((np.arange(bays) - (bays - 1) / 2) * span_m / max(bays, 1)):
            for sill_m in np.arange(1.0, eaves_m - 0.95, 2.7):
                if (turn, bay, sill_m) == (doorway, 0, 1.0):
                    side += placed(door(), x_m, 0.0)
                elif rng.random() < 0.75:
                    side.append(panel("metal", (x_m - 0.5, x_m + 0.5), (sill_m, sill_m + 0.9), 0.02, WHITE))
                    for pane_m in ((x_m - 0.44, x_m - 0.02), (x_m + 0.02, x_m + 0.44)):
                        side.append(panel("glass", pane_m, (sill_m + 0.06, sill_m + 0.84), 0.03, WHITE, (x_m, 0.0)))
        parts += placed(placed(side, 0.0, -out_m), 0.0, 0.0, turn * math.pi / 2)
    return parts
