"""What hangs on an inside wall or stands against it. As a door does, each faces -y from a wall through the origin."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from app.sim.scenes.scene import Colour, Part
from app.sim.scenes.shapes import Span, box, face

Fitting = Callable[[Generator], list[Part]]  # At most 1.6 m wide, about the origin.
_STEEL: Colour = (0.6, 0.62, 0.66)
_DARK: Colour = (0.2, 0.2, 0.22)
_WOODS: tuple[Colour, ...] = (0.75, 0.52, 0.3), (0.5, 0.33, 0.22), (0.9, 0.75, 0.5), (0.35, 0.45, 0.6), (0.6, 0.6, 0.6)


def any_colour(rng: Generator, palest: float = 1.0, strength: float = 0.6) -> Colour:
    red, green, blue = palest * (1 - strength * rng.random(3))
    return red, green, blue


def panel(material: str, x_m: Span, z_m: Span, proud_m: float, tint: Colour, uv_start: Span = (0.0, 0.0)) -> Part:
    corners_m = (x_m[0], z_m[0]), (x_m[1], z_m[0]), (x_m[1], z_m[1]), (x_m[0], z_m[1])
    return face(material, [(x, -proud_m, z) for x, z in corners_m], tint, uv_start)


def inner_door(rng: Generator) -> list[Part]:
    x_m, wood = rng.uniform(0.42, 0.5), _wood(rng)
    parts = box("plaster", (-x_m - 0.07, x_m + 0.07), (-0.03, 0.0), (0.0, 2.12), (0.55, 0.55, 0.55))
    parts += [panel("veneer", (-x_m, x_m), (0.01, 2.05), 0.035, wood, (rng.uniform(0, 2), 0.0))]
    parts += [panel("plaster", (-x_m, x_m), (0.02, 0.2), 0.04, _STEEL)]
    parts += [panel("plaster", (x_m - 0.2, x_m - 0.06), (1.0, 1.04), 0.07, _DARK)]
    if rng.random() < 0.5:
        parts += [panel("glass", (x_m - 0.35, x_m - 0.13), (1.2, 1.85), 0.04, (1.0, 1.0, 1.0))]
    return [*parts, _print(rng, (-0.25, 0.0), (1.5, 1.68), 0.045)]


def notice_board(rng: Generator) -> list[Part]:
    x_m, low_m, high_m = rng.uniform(0.45, 0.75), rng.uniform(0.95, 1.2), rng.uniform(1.8, 2.05)
    frame = box("veneer", (-x_m - 0.04, x_m + 0.04), (-0.025, 0.0), (low_m - 0.04, high_m + 0.04), _wood(rng))
    return [*frame, _print(rng, (-x_m, x_m), (low_m, high_m), 0.03)]


def poster(rng: Generator) -> list[Part]:
    x_m, low_m = rng.uniform(0.15, 0.35), rng.uniform(1.1, 1.5)
    switch = panel("plaster", (0.55, 0.64), (1.1, 1.19), 0.012, _STEEL)
    return [_print(rng, (-x_m, x_m), (low_m, low_m + 2.8 * x_m), 0.01), switch]


def radiator(rng: Generator) -> list[Part]:
    x_m = rng.uniform(0.4, 0.7)
    ribs = [panel("plaster", (x, x + 0.025), (0.22, 0.78), 0.105, _STEEL) for x in np.arange(0.05 - x_m, x_m, 0.1)]
    return box("plaster", (-x_m, x_m), (-0.1, 0.0), (0.18, 0.82), (1.1, 1.1, 1.15)) + ribs


def fire_point(rng: Generator) -> list[Part]:
    extinguisher = box("plaster", (-0.08, 0.08), (-0.16, 0.0), (0.55, 1.1), (0.9, 0.12, 0.1))
    conduit = box("plaster", (0.4, 0.43), (-0.03, 0.0), (1.5, 2.4), _STEEL)
    fuses = box("metal", (0.26, 0.57), (-0.08, 0.0), (1.15, 1.55), _STEEL)
    return [*extinguisher, *conduit, *fuses, _print(rng, (-0.11, 0.11), (1.3, 1.6), 0.01)]


def cupboard(rng: Generator) -> list[Part]:
    x_m, top_m, depth_m = rng.uniform(0.3, 0.7), rng.uniform(0.7, 2.0), rng.uniform(0.25, 0.35)
    parts = box("veneer", (-x_m, x_m), (-depth_m, 0.0), (0.0, top_m), _wood(rng))
    for z_m in np.arange(0.1, top_m - 0.3, 0.38):
        parts.append(_print(rng, (0.04 - x_m, x_m - 0.04), (z_m, z_m + 0.28), depth_m + 0.005))
    return parts


def table(rng: Generator) -> list[Part]:
    """Stands free, about the origin, with things on it. A small one is a stool."""
    x_m, y_m, top_m = rng.uniform((0.2, 0.2, 0.42), (0.9, 0.5, 0.9))
    parts = box("veneer", (-x_m, x_m), (-y_m, y_m), (top_m - 0.04, top_m), _wood(rng))
    for x, y in ((-x_m, -y_m), (x_m - 0.05, -y_m), (-x_m, y_m - 0.05), (x_m - 0.05, y_m - 0.05)):
        parts += box("plaster", (x, x + 0.05), (y, y + 0.05), (0.0, top_m - 0.04), _DARK)
    for x, y, half_x, half_y, tall in rng.uniform((-x_m, -y_m, 0.03, 0.02, 0.05), (x_m, y_m, 0.28, 0.15, 0.5), (3, 5)):
        spans_m = (0.7 * x - half_x, 0.7 * x + half_x), (0.7 * y - half_y, 0.7 * y + half_y), (top_m, top_m + tall)
        parts += box(rng.choice(["notices", "plaster", "glass", "cloth"]), *spans_m, any_colour(rng))
    return parts


def sofa(rng: Generator) -> list[Part]:
    """Stands free, about the origin. A narrow one is an armchair."""
    x_m, tint = rng.uniform(0.25, 1.0), any_colour(rng, strength=0.8)
    seat = box("cloth", (-x_m, x_m), (-0.4, 0.2), (0.0, 0.45), tint)
    return seat + box("cloth", (-x_m, x_m), (0.2, 0.4), (0.0, rng.uniform(0.75, 1.1)), tint)


def _wood(rng: Generator) -> Colour:
    return _WOODS[rng.integers(len(_WOODS))]


def _print(rng: Generator, x_m: Span, z_m: Span, proud_m: float) -> Part:
    return panel("notices", x_m, z_m, proud_m, (1.0, 1.0, 1.0), (rng.uniform(0, 6), rng.uniform(0, 1.4)))


ON_WALLS: tuple[Fitting, ...] = (*[inner_door] * 3, *[notice_board, poster] * 2, radiator, fire_point, cupboard)
