"""Smooth solids of one colour, for small things that carry no texture."""

import math

import numpy as np
from numpy.typing import ArrayLike

from app.geometry.arrays import Floats
from app.sim.scenes.scene import Part

_SMOOTH = "smooth"
_ROUND_RAD = np.linspace(0, math.tau, 9)
_BLADE_RADII, _BLADE_CHORDS = np.array([0.04, 0.3, 0.7, 1.0]), np.array([0.06, 0.2, 0.15, 0.05])


def pod(centre: ArrayLike, halves: ArrayLike, colour: ArrayLike, roundness: float = 1.0) -> Part:
    """An ellipsoid, which tends to a box as `roundness` falls from 1 to 0."""
    rise_rad, bearing_rad = np.linspace(-math.pi / 2, math.pi / 2, 7)[:, None], np.linspace(0, math.tau, 13)
    level = np.cos(rise_rad)
    ball = np.dstack(np.broadcast_arrays(level * np.cos(bearing_rad), level * np.sin(bearing_rad), np.sin(rise_rad)))
    points, normals = (np.sign(ball) * np.abs(ball) ** power for power in (roundness, 2 - roundness))
    return _sheet(points * np.asarray(halves) + np.asarray(centre), normals / np.asarray(halves), colour)


def rod(start: ArrayLike, end: ArrayLike, radii: tuple[float, float], colour: ArrayLike) -> Part:
    ends = np.array([start, end], dtype=float)
    _, across, other = np.linalg.svd(ends[1:] - ends[:1])[2]
    outward = np.outer(np.cos(_ROUND_RAD), across) + np.outer(np.sin(_ROUND_RAD), other)
    return _sheet(ends[:, None] + np.reshape(radii, (2, 1, 1)) * outward, np.stack([outward, outward]), colour)


def hoop(radius: float, thickness: float, arc_rad: float, colour: ArrayLike) -> Part:
    """Level, round the origin, with the middle of its arc on the x axis."""
    bearing_rad = np.linspace(-arc_rad / 2, arc_rad / 2, 13)
    outward = np.column_stack([np.cos(bearing_rad), np.sin(bearing_rad), 0 * bearing_rad])[:, None]
    normals = outward * np.cos(_ROUND_RAD[::2, None]) + np.sin(_ROUND_RAD[::2, None]) * (0, 0, 1)
    return _sheet(radius * outward + thickness * normals, normals, colour)


def blade(hub: Floats, radius: float, bearing_rad: float, sweep_rad: float, colour: ArrayLike) -> Part:
    """A propeller's pitched blade, smeared over the angle that it sweeps."""
    across = np.linspace(-0.5, 0.5, 7)
    angles_rad = bearing_rad + np.maximum(_BLADE_CHORDS / _BLADE_RADII, sweep_rad)[:, None] * across
    rises = 0.45 * _BLADE_CHORDS[:, None] * across + 0.04 * _BLADE_RADII[:, None]
    points = np.dstack([_BLADE_RADII[:, None] * np.cos(angles_rad), _BLADE_RADII[:, None] * np.sin(angles_rad), rises])
    return _sheet(hub + radius * points, np.broadcast_to((0.0, 0.0, 1.0), points.shape), colour)


def _sheet(points: Floats, normals: Floats, colour: ArrayLike) -> Part:
    """Both are rows x columns x 3. The triangles may be wound either way."""

    def triangles(grid: Floats) -> Floats:
        first, second, third, fourth = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
        return np.stack([first, second, third, first, third, fourth], axis=2).reshape(-1, 3, 3)

    corners = triangles(points)
    tint = np.broadcast_to(np.asarray(colour, dtype=float), corners.shape)
    unit_normals = triangles(normals / np.linalg.norm(normals, axis=-1, keepdims=True))
    return Part(_SMOOTH, corners, corners[..., :2], unit_normals, tint)
