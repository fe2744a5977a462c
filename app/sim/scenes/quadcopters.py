"""Other people's drones: a multicopter for each number, after five common builds. It faces along x, with z up."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from app.geometry.arrays import Floats
from app.sim.scenes.rounded import blade, hoop, pod, rod
from app.sim.scenes.scene import Part, placed, triangles_of
from app.sim.unit import random_stream

_UP = np.array([0.0, 0.0, 1.0])
_SIDES = (1, -1)


@dataclass(frozen=True, eq=False)
class Craft:
    solid: list[Part]
    blur: list[Part]  # What spinning propellers sweep. The picture shows through it.
    blur_opacity: float = 0.3
    gloss: float = 0.2

    @cached_property
    def corners_m(self) -> Floats:
        return triangles_of(self.solid + self.blur).reshape(-1, 3)

    @cached_property
    def hull_m(self) -> tuple[float, float, float]:
        """The radius, bottom and top of the upright cylinder that holds it."""
        x_m, y_m, z_m = self.corners_m.T
        return float(np.hypot(x_m, y_m).max()), float(z_m.min()), float(z_m.max())


@dataclass(frozen=True, eq=False)
class _Frame:
    """All but the propellers, at a size that puts the motors about 1 from the middle."""

    parts: list[Part]
    hubs: list[Floats]
    propeller_radius: float
    propeller_colour: Floats
    span_m: float  # Between the tips of opposite propellers.


@lru_cache(maxsize=8)
def multicopter(design: int) -> Craft:
    rng = random_stream(design, "multicopter")
    frame = (_shell, _shell, _shell, _folding, _folding, _toy, _racer, _lifter)[rng.integers(8)](rng)
    sweep_rad = rng.choice([0.0, rng.uniform(0.3, 1.4), math.pi], p=[0.25, 0.45, 0.3])  # In one exposure.
    count = 3 if frame.span_m < 0.32 and rng.random() < 0.5 else 2
    blades = [
        blade(hub, frame.propeller_radius, start_rad + math.tau * number / count, sweep_rad, frame.propeller_colour)
        for hub, start_rad in zip(frame.hubs, rng.uniform(0, math.tau, len(frame.hubs)), strict=True)
        for number in range(2 if sweep_rad == math.pi else count)
    ]
    scale = frame.span_m / 2 / (max(math.hypot(*hub[:2]) for hub in frame.hubs) + frame.propeller_radius)
    parts, blades = ([replace(p, corners_m=scale * p.corners_m) for p in group] for group in (frame.parts, blades))
    solid, blur = (parts, blades) if sweep_rad else (parts + blades, [])
    return Craft(solid, blur, rng.uniform(0.2, 0.4) + 0.25 * math.exp(-sweep_rad), rng.uniform(0, 0.4))


def paint(rng: Generator, white: float = 0.3, dark: float = 0.3) -> Floats:
    """White or nearly black with those chances, and otherwise grey or a colour."""
    if (chance := rng.random()) < white:
        return rng.uniform(0.85, 1.0) + rng.normal(0, 0.01, 3)
    if chance < white + dark:
        return rng.uniform(0.06, 0.22) + rng.normal(0, 0.008, 3)
    return rng.uniform(0.25, 0.7) + rng.normal(0, 0.015, 3) if rng.random() < 0.55 else rng.uniform(0.05, 1, 3)


def _shell(rng: Generator) -> _Frame:
    """One moulded body on tall skids, as a Phantom."""
    colour, stripe = paint(rng, 0.7, 0.15), paint(rng, 0.1, 0.1)
    motor_colour = colour if rng.random() < 0.4 else paint(rng, 0.1, 0.3)
    parts = [pod((0, 0, 0), np.array([0.42, 0.36, 0.21]) * rng.uniform(0.85, 1.2, 3), colour, rng.uniform(0.7, 1))]
    parts += [pod((0, 0, -0.13), (0.3, 0.26, rng.uniform(0.12, 0.22)), colour, 0.6)]
    ends, root, tip = _spokes(4, rng.uniform(0, 0.14)), rng.uniform(0.14, 0.21), rng.uniform(0.05, 0.08)
    striped = rng.random() < 0.5
    for end in ends:
        parts += [rod(0.15 * end, end, (root, tip), colour), pod(end, (0.11, 0.11, 0.08), colour)]
        parts += _motor(end + 0.05 * _UP, 0.08, 0.12, motor_colour)
        parts += [pod(0.8 * end - 0.08 * _UP, (0.07, 0.07, 0.04), stripe)] if striped else []
        for share in (0.55, 0.67) if striped and end[0] > 0 else ():
            radius = 0.006 + root + (tip - root) * (share - 0.15) / 0.85
            parts += [rod(share * end, (share + 0.06) * end, (radius, radius), stripe)]
    drop, half_width, half_length = rng.uniform(0.6, 0.95), rng.uniform(0.36, 0.52), rng.uniform(0.25, 0.4)
    radius = rng.uniform(0.022, 0.04)
    for side in _SIDES:
        leg = np.array([(0.2, 0.22, -0.12), (0.9 * half_length, 0.88 * half_width, -0.45 * drop)])
        leg = np.vstack([leg, (half_length, half_width, -drop)]) * (1, side, 1)
        parts += _bent([*leg, *(leg[::-1] * (-1, 1, 1))], radius, colour)
    if rng.random() < 0.88:
        parts += _gimbal(rng, (0.08, 0, -0.25), drop * rng.uniform(0.3, 0.45), rng.uniform(0.1, 0.15), paint(rng, 0.45))
    blades = colour if rng.random() < 0.7 else paint(rng)
    return _Frame(parts, [end + 0.2 * _UP for end in ends], rng.uniform(0.58, 0.69), blades, rng.uniform(0.45, 0.6))


def _folding(rng: Generator) -> _Frame:
    """A long body with thin arms and a camera in its nose, as a Mavic."""
    colour, dark = paint(rng, 0.15, 0.3), paint(rng, 0, 1)
    half = np.array([0.55, 0.22, 0.16]) * rng.uniform(0.85, 1.2, 3)
    parts = [pod((0, 0, 0), half, colour, rng.uniform(0.35, 0.7)), pod((-0.1, 0, 0.08), 0.75 * half, colour, 0.5)]
    parts += [pod((0.93 * half[0], 0.11 * side, 0.04), (0.035,) * 3, dark) for side in _SIDES]
    parts += _gimbal(rng, (0.85 * half[0], 0, -0.05), 0.14, rng.uniform(0.07, 0.12), paint(rng, 0.05, 0.7))
    hubs, reach, radius = [], rng.uniform(0.72, 0.88), rng.uniform(0.04, 0.065)
    for ahead, z, leg in ((0.65, 0.08, rng.uniform(0.15, 0.35)), (-0.72, rng.uniform(-0.12, 0.04), 0.1)):
        for side in _SIDES:
            end = np.array([ahead, reach * side, z])
            parts += [rod((0.45 * ahead, 0.15 * side, z - 0.04), end, (1.3 * radius, radius), colour)]
            parts += [rod(end, end - leg * _UP, (0.05, 0.025), colour), *_motor(end, 0.08, 0.11, colour * 0.8)]
            hubs += [end + 0.13 * _UP]
    return _Frame(parts, hubs, rng.uniform(0.52, 0.66), paint(rng, 0.05, 0.7), rng.uniform(0.33, 0.58))


def _toy(rng: Generator) -> _Frame:
    """A small one with guards round its propellers, as a Tello."""
    colour, dark = paint(rng, 0.4, 0.15), paint(rng, 0.25, 0.65)
    half = np.array([0.55, 0.33, 0.2]) * rng.uniform(0.75, 1.15, 3)
    parts = [pod((0, 0, -0.06), half, dark, 0.5), pod((0, 0, 0.06), half, colour, rng.uniform(0.5, 1))]
    parts += [pod((half[0], 0, -0.03), (0.07,) * 3, (0.05,) * 3)]
    ends, arc_rad, leg = _spokes(4, 0), rng.choice([0, 1.9, 2.6, math.tau]), rng.uniform(0.2, 0.5)
    for end in ends:
        parts += [rod(0.2 * end, end, (0.08, 0.05), dark), rod(end, end - leg * _UP, (0.07, 0.03), dark)]
        parts += _motor(end, 0.08, 0.2, dark)
        if arc_rad:
            bearing_rad = math.atan2(end[1], end[0])
            guard = [hoop(0.68, 0.025, arc_rad, dark)]
            guard += [rod((0, 0, -0.25), (0.55, 0.4 * side, 0), (0.02, 0.02), dark) for side in _SIDES]
            parts += placed(guard, end[0], end[1], bearing_rad, 0.22)
    return _Frame(parts, [end + 0.25 * _UP for end in ends], 0.6, paint(rng, 0.2, 0.5), rng.uniform(0.2, 0.36))


def _racer(rng: Generator) -> _Frame:
    """Flat carbon arms, with a battery strapped on top."""
    carbon, bright = paint(rng, 0, 1), paint(rng, 0.1, 0.1)
    parts = [pod((0, 0, z), (0.6, 0.18, 0.03), carbon, 0.3) for z in (0, 0.24)]
    parts += [pod((0, 0, 0.12), (0.3, 0.14, 0.11), paint(rng, 0, 0.7), 0.3)]
    parts += [pod((-0.1, 0, 0.38), (0.33, 0.15, 0.13), paint(rng, 0.1, 0.4), 0.25)]
    parts += [pod((0.45, 0, rng.choice([0.12, 0.42])), (0.13, 0.17, 0.15), bright, 0.3)]
    parts += [rod((-0.55, 0, 0.2), (-0.8, 0, 0.6), (0.02, 0.02), carbon), pod((-0.8, 0, 0.6), (0.06,) * 3, bright)]
    ends = _spokes(4, 0)
    for end in ends:
        parts += [rod(0.1 * end, end, (0.07, 0.05), carbon), *_motor(end, 0.12, 0.17, bright)]
    return _Frame(parts, [end + 0.2 * _UP for end in ends], 0.58, paint(rng, 0.1, 0.2), rng.uniform(0.26, 0.4))


def _lifter(rng: Generator) -> _Frame:
    """Four to eight tubes that carry a large camera."""
    count, carbon, colour = int(rng.choice([4, 4, 6, 6, 8])), paint(rng, 0.15, 0.8), paint(rng, 0.3, 0.4)
    ends, radius = _spokes(count, rng.uniform(0, 0.3 if count == 4 else 0.12)), rng.uniform(0.025, 0.045)
    parts = [pod((0, 0, 0.03), np.array([0.34, 0.26, 0.13]) * rng.uniform(0.75, 1.35, 3), colour, rng.uniform(0.5, 1))]
    drop, skids = rng.uniform(0.55, 0.9), count > 4 or rng.random() < 0.5
    for end in ends:
        parts += [rod(0.1 * end, end, (radius, radius), carbon), *_motor(end - 0.05 * _UP, 0.07, 0.15, carbon)]
        parts += [] if skids else [rod(end, end - 0.4 * _UP, (0.05, 0.02), carbon)]
    for side in _SIDES if skids else ():
        foot = np.array([0, side * (0.2 + 0.4 * drop), -drop])
        parts += _bent([(0, 0.15 * side, 0), foot], 0.025, carbon)
        parts += _bent([np.add(foot, (ahead, 0, 0)) for ahead in (-0.42, 0.42)], 0.025, carbon)
    if rng.random() < 0.4:
        parts += [rod((-0.1, 0, 0), (-0.1, 0, 0.4), (0.012, 0.012), carbon)]
        parts += [pod((-0.1, 0, 0.4), (0.07, 0.07, 0.025), colour)]
    parts += _gimbal(rng, (0.1, 0, -0.08), 0.5 * drop, rng.uniform(0.09, 0.17), paint(rng, 0.1, 0.8))
    propeller_radius = rng.uniform(0.78, 0.95) * math.sin(math.pi / count)
    hubs = [end + 0.12 * _UP for end in ends]
    return _Frame(parts, hubs, propeller_radius, paint(rng, 0.1, 0.8), rng.uniform(0.6, 0.95))


def _spokes(count: int, rise: float) -> list[Floats]:
    bearings_rad = math.tau * (np.arange(count) + 0.5) / count
    return [np.array([math.cos(bearing_rad), math.sin(bearing_rad), rise]) for bearing_rad in bearings_rad]


def _motor(foot: Floats, radius: float, height: float, colour: Floats) -> list[Part]:
    middle, top = foot + height / 2 * _UP, foot + (height + 0.03) * _UP
    return [pod(middle, (radius, radius, height / 2), colour, 0.6), pod(top, (0.035, 0.035, 0.04), colour)]


def _bent(points: list[ArrayLike], radius: float, colour: Floats) -> list[Part]:
    return [rod(start, end, (radius, radius), colour) for start, end in pairwise(points)]


def _gimbal(rng: Generator, mount: tuple[float, float, float], drop: float, half: float, colour: Floats) -> list[Part]:
    camera = [pod((0, 0, -drop), half * rng.uniform(0.75, 1.25, 3), colour, rng.uniform(0.3, 0.9))]
    camera += [pod((half, 0, -drop), (0.6 * half,) * 3, (0.05, 0.05, 0.07), 0.7)]
    yoke: list[ArrayLike] = [(0, 0, 0), (-half, 0, -0.5 * drop), (-half, 1.3 * half, -drop), (0, 1.3 * half, -drop)]
    return placed(camera + _bent(yoke, 0.28 * half, colour), mount[0], mount[1], rng.normal(0, 0.3), mount[2])
