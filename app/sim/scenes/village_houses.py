"""A village's houses, as different as they look from the air. Each stands on the origin, long along x."""

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely
from numpy.random import Generator
from shapely import Polygon

from app.sim.scenes.buildings import block
from app.sim.scenes.fittings import any_colour
from app.sim.scenes.scene import Colour, Part, outline_of, placed
from app.sim.scenes.shapes import beam, box, face, lathe

_CLADDINGS = "brickwork", "masonry", "concrete"
_OVERHANG_M = 0.3
_SHEET_M = 1.1
_ROOFINGS: tuple[tuple[str, Colour], ...] = (
    ("clay", (1.15, 1.0, 0.95)),
    ("clay", (1.45, 1.15, 0.95)),
    ("tiles", (1.0, 1.0, 1.0)),
    ("tiles", (1.5, 1.0, 0.9)),
    ("felt", (0.8, 0.8, 0.85)),
    ("felt", (1.3, 1.3, 1.35)),
    ("metal", (0.85, 0.87, 0.9)),
    ("metal", (0.62, 0.63, 0.65)),
    ("metal", (0.25, 0.45, 0.75)),
    ("metal", (0.6, 0.38, 0.28)),
    ("metal", (0.3, 0.5, 0.4)),
)


@dataclass(frozen=True)
class House:
    parts: list[Part]
    roof_m: Polygon


@dataclass(frozen=True)
class _Style:
    cladding: str
    roofing: str
    tint: Colour
    form: str
    eaves_m: float
    pitch: float  # The rise in a metre.


def any_house(rng: Generator, longest_m: float, gaudiness: float = 0.0) -> House:
    """One wing, an L or a T. `gaudiness` is the chance of a roof in any colour at all."""
    length_m = 5.0 + (longest_m - 5.0) * rng.beta(1.6, 2.2)
    width_m = float(np.clip(length_m * rng.uniform(0.5, 0.85), 3.5, 11.0))
    style = _any_style(rng, gaudiness, storeys=2 if length_m > 8 and rng.random() < 0.3 else 1)
    wings = [_wing(rng, style, length_m, width_m)]
    if length_m > 8 and rng.random() < 0.45:
        narrow_m, out_m = min(width_m * rng.uniform(0.65, 0.9), 0.5 * length_m), rng.uniform(2.5, 6.0)
        along_m = rng.choice([-1.0, 0.0, 1.0], p=[0.4, 0.2, 0.4]) * ((length_m - narrow_m) / 2 - 0.05)
        wing = _wing(rng, replace(style, eaves_m=style.eaves_m - 0.1), out_m + width_m / 2, narrow_m)
        wings.append(placed(wing, along_m, out_m / 2 + width_m / 4, math.pi / 2))
    roof_m = shapely.union_all([outline_of(wing).oriented_envelope for wing in wings])
    return House([part for wing in wings for part in wing], roof_m.simplify(0.1))


def _any_style(rng: Generator, gaudiness: float, storeys: int) -> _Style:
    form = str(rng.choice(["gabled", "hipped", "flat", "lean-to"], p=[0.38, 0.3, 0.2, 0.12]))
    roofing, tint = _ROOFINGS[rng.integers(len(_ROOFINGS))]
    if form == "flat":
        roofing, tint = "concrete", any_colour(rng, rng.uniform(0.8, 1.45), 0.15)
    elif rng.random() < gaudiness:
        roofing, tint = "metal", any_colour(rng, 0.85, 0.65)
    red, green, blue = np.multiply(tint, any_colour(rng, rng.uniform(0.95, 1.15), 0.1))
    eaves_m, pitch = 2.7 * storeys + rng.uniform(-0.2, 0.4), rng.uniform(0.3, 0.65)
    return _Style(str(rng.choice(_CLADDINGS)), roofing, (red, green, blue), form, eaves_m, pitch)


def _wing(rng: Generator, style: _Style, length_m: float, width_m: float) -> list[Part]:
    body = block(rng, length_m, width_m, style.eaves_m, style.cladding)
    x_m, y_m = length_m / 2 + _OVERHANG_M, width_m / 2 + _OVERHANG_M
    red, green, blue = body[0].tint[0, 0]
    roof = _flat(rng, style, x_m, y_m) if style.form == "flat" else _pitched(rng, style, x_m, y_m, (red, green, blue))
    eaves = box("concrete", (-x_m, x_m), (-y_m, y_m), (-0.12, -0.02))
    return body + placed(eaves + roof, 0.0, 0.0, z_m=style.eaves_m + 0.04)


def _flat(rng: Generator, style: _Style, x_m: float, y_m: float) -> list[Part]:
    """With a parapet, and now and then a stair head or a tank."""
    parts, rim = box(style.roofing, (-x_m, x_m), (-y_m, y_m), (-0.02, 0.06), style.tint), any_colour(rng, 1.4, 0.15)
    for turn, (half_m, out_m) in enumerate([(x_m, y_m), (y_m, x_m)] * 2):
        side = box("concrete", (0.22 - half_m, half_m), (-out_m, 0.22 - out_m), (0.06, 0.5), rim)
        parts += placed(side, 0.0, 0.0, turn * math.pi / 2)
    stair_head = box("concrete", (-1.0, 1.0), (-0.8, 0.8), (0.06, 1.8), rim)
    tank = [lathe("metal", [(0.5, 0.06), (0.5, 1.1), (0.0, 1.2)], 8, any_colour(rng, 0.5, 0.8))]
    for thing in (stair_head, tank):
        if min(x_m, y_m) > 2.5 and rng.random() < 0.5:
            parts += placed(thing, rng.uniform(-1, 1) * (x_m - 1.4), rng.uniform(-1, 1) * (y_m - 1.4))
    return parts


def _pitched(rng: Generator, style: _Style, x_m: float, y_m: float, wall_tint: Colour) -> list[Part]:
    ridge_y_m = y_m if style.form == "lean-to" else 0.0
    rise_m = min(y_m * style.pitch * (0.5 if ridge_y_m else 1.0), 2.8)
    ridge_x_m = max(x_m - y_m, 0.05) if style.form == "hipped" else x_m
    parts = []
    for side in (1, -1):
        foot_y_m, top_y_m = -side * y_m, ridge_y_m
        material, tint = (style.cladding, wall_tint) if foot_y_m == top_y_m else (style.roofing, style.tint)
        sheets = math.ceil(2 * x_m / _SHEET_M) if material == "metal" else 1
        tint_of_side = np.multiply(tint, rng.uniform(0.82, 1.08))  # Each slope weathers in its own way.
        for first, last in side * (np.linspace(-1, 1, sheets + 1)[np.arange(sheets)[:, None] + (0, 1)]):
            feet_m = [(first * x_m, foot_y_m, 0.0), (last * x_m, foot_y_m, 0.0)]
            tops_m = [(np.clip(share * x_m, -ridge_x_m, ridge_x_m), top_y_m, rise_m) for share in (last, first)]
            red, green, blue = tint_of_side * rng.uniform(0.92, 1.08)
            parts.append(face(material, feet_m + tops_m, (red, green, blue), (rng.uniform(0, 3), 0.0)))
        end_m = [(side * x_m, -side * y_m, 0.0), (side * x_m, side * y_m, 0.0), (side * ridge_x_m, ridge_y_m, rise_m)]
        is_hip = style.form == "hipped"
        parts.append(face(style.roofing, end_m, style.tint) if is_hip else face(style.cladding, end_m, wall_tint))
    ridge_m = (-ridge_x_m, ridge_y_m, rise_m), (ridge_x_m, ridge_y_m, rise_m)
    parts += [] if ridge_y_m else beam("concrete", *ridge_m, (0.24, 0.1), any_colour(rng, rng.uniform(0.6, 1.2), 0.1))
    if style.roofing != "metal" and not ridge_y_m and rng.random() < 0.5:
        chimney = box("brickwork", (-0.3, 0.3), (-0.3, 0.3), (0.0, rise_m + 0.5))
        parts += placed(chimney, rng.uniform(-0.7, 0.7) * ridge_x_m, rng.uniform(-0.3, 0.3) * y_m)
    return parts
