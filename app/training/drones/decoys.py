"""Things that are no drone, drawn as drones are, so that the detector must tell them apart by their shape."""

import math

import numpy as np
from numpy.random import Generator

from app.geometry.arrays import Floats
from app.geometry.pose import Pose
from app.sim.scenes.quadcopters import Craft, paint
from app.sim.scenes.rounded import hoop, pod, rod
from app.sim.scenes.scene import Part
from app.training.mvs.scenes import log_uniform


def decoy(rng: Generator) -> Craft:
    build = (_jumble, _jumble, _mirrored, _furniture, _furniture, _bird, _branch, _mast, _vehicle)[rng.integers(9)]
    return Craft(build(rng, [paint(rng) for _ in range(3)]), [], gloss=rng.uniform(0, 0.4))


def _jumble(rng: Generator, colours: list[Floats]) -> list[Part]:
    parts = []
    for _ in range(rng.integers(1, 10)):
        colour, place, radius = colours[rng.integers(3)], rng.normal(0, 0.3, 3), log_uniform(rng, 0.01, 0.1)
        if (kind := rng.random()) < 0.55:
            parts.append(pod(place, np.exp(rng.uniform(-3, -0.5, 3)), colour, rng.uniform(0.1, 1)))
        elif kind < 0.9:
            parts.append(rod(place, rng.normal(0, 0.5, 3), (radius, radius), colour))
        else:
            ring = hoop(rng.uniform(0.2, 0.6), radius, rng.uniform(2, math.tau), colour)
            parts.append(ring.moved(Pose.from_turn(rng.normal(0, 1, 3), place)))
    return parts


def _mirrored(rng: Generator, colours: list[Floats]) -> list[Part]:
    half = _jumble(rng, colours)[:5]
    return half + [part.moved(Pose(np.diag([1.0, -1.0, 1.0]), np.zeros(3))) for part in half]


def _furniture(rng: Generator, colours: list[Floats]) -> list[Part]:
    """A table, a chair, a tripod or a swivel stool."""
    top, height, radius = rng.uniform(0.15, 0.9, 2), rng.uniform(0.4, 1.3), rng.uniform(0.015, 0.05)
    parts = [pod((0, 0, height), (*top, log_uniform(rng, 0.02, 0.2)), colours[0], rng.uniform(0.1, 0.8))]
    count, gathered, hub = rng.integers(3, 6), rng.choice([0.0, 0.9]), rng.choice([height, 0.15])
    for bearing_rad in math.tau * (np.arange(count) + 0.5) / count:
        foot = np.array([math.cos(bearing_rad), math.sin(bearing_rad)]) * np.maximum(top, 0.4)
        parts.append(rod((*foot, 0), (*(gathered * foot), height if gathered else hub), (radius, radius), colours[1]))
    if not gathered:
        parts.append(rod((0, 0, hub - 0.01), (0, 0, height), (radius, radius), colours[1]))
    if rng.random() < 0.5:
        parts.append(pod((-top[0], 0, height + 0.45), (0.04, top[1], 0.35), colours[2], 0.3))
    return parts


def _bird(rng: Generator, colours: list[Floats]) -> list[Part]:
    """Or, with stiff wings, an aeroplane."""
    length, flap_rad = rng.uniform(0.35, 1), rng.uniform(-0.5, 0.9)
    parts = [pod((0, 0, 0), (length, 0.12, 0.12), colours[0]), pod((-length, 0, 0), (0.15, 0.22, 0.02), colours[0])]
    for side in (1, -1):
        wing = pod((0, 0.5 * side, 0), (0.18, 0.55, 0.025), colours[0])
        parts.append(wing.moved(Pose.from_turn((side * flap_rad, 0, side * 0.25), np.zeros(3))))
    return parts


def _branch(rng: Generator, colours: list[Floats]) -> list[Part]:
    forks, parts, leaf = [(np.zeros(3), rng.normal(0, 0.4, 3), 0.03)], [], rng.choice([0, rng.uniform(0.03, 0.12)])
    for _ in range(rng.integers(5, 22)):
        start, heading, radius = forks[rng.integers(len(forks))]
        heading = 0.8 * heading + rng.normal(0, 0.2, 3)
        forks.append((start + heading, heading, 0.75 * radius))
        parts.append(rod(start, start + heading, (radius, 0.75 * radius), 0.4 * colours[0]))
        parts += [pod(start + heading, leaf * rng.uniform(0.3, 1.5, 3), colours[1] * (0.6, 0.8, 0.4))] if leaf else []
    return parts


def _mast(rng: Generator, colours: list[Floats]) -> list[Part]:
    """A street lamp, an aerial or a pole for wires."""
    parts = [rod((0, 0, -rng.uniform(1, 3)), (0, 0, 0.1), (0.04, 0.03), colours[0])]
    for level in range(rng.integers(1, 4)):
        end = np.array([rng.normal(0, 0.2), rng.uniform(0.2, 0.7), -0.25 * level])
        for tip in (end, end * (-1, -1, 1))[: rng.integers(1, 3)]:
            parts.append(rod((0, 0, end[2]), tip, (0.02, 0.02), colours[0]))
            parts.append(pod(tip, rng.uniform(0.02, 0.15, 3), colours[1], 0.7))
    return parts


def _vehicle(rng: Generator, colours: list[Floats]) -> list[Part]:
    parts = [pod((0, 0, 0.35), (1, 0.42, 0.2), colours[0], 0.4)]
    parts.append(pod((rng.uniform(-0.3, 0), 0, 0.6), (rng.uniform(0.4, 0.7), 0.38, 0.18), (0.12, 0.14, 0.17), 0.5))
    parts.append(pod((-0.15, 0, 0.76), (0.42, 0.35, 0.04), colours[0], 0.4))
    return parts + [pod((x, y, 0.17), (0.18, 0.07, 0.18), (0.07,) * 3) for x in (-0.6, 0.6) for y in (-0.4, 0.4)]
