"""Simple solids to build things from. Texture coordinates are in metres along the surface."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from app.geometry.arrays import Floats
from app.geometry.pose import Pose
from app.sim.scenes.scene import WHITE, Colour, Part

Span = tuple[float, float]
SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)], dtype=float)  # As two triangles.
_PIECE_M = 1.1


def flat_normals(corners_m: Floats) -> Floats:
    normals = np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    return np.repeat(normals[:, None], 3, axis=1)


def make_part(material: str, corners_m: Floats, uv: Floats, tint: ArrayLike, normals: Floats | None = None) -> Part:
    normals = flat_normals(corners_m) if normals is None else normals
    return Part(material, corners_m, uv, normals, np.broadcast_to(np.asarray(tint, dtype=float), corners_m.shape))


def face(material: str, outline_m: ArrayLike, tint: Colour = WHITE, uv_start: Span = (0.0, 0.0)) -> Part:
    """A flat convex polygon, anticlockwise from outside. The texture's u runs along its first edge."""
    points_m = np.asarray(outline_m, dtype=float)
    fan = np.array([[0, index, index + 1] for index in range(1, len(points_m) - 1)])
    along = (points_m[1] - points_m[0]) / np.linalg.norm(points_m[1] - points_m[0])
    across = np.cross(flat_normals(points_m[fan])[0, 0], along)
    uv = (points_m - points_m[0]) @ np.column_stack([along, across]) + uv_start
    return make_part(material, points_m[fan], uv[fan], tint)


def sheet(material: str, first_m: ArrayLike, along_m: ArrayLike, across_m: ArrayLike, uv_start: Span) -> Part:
    """A rectangle from a corner and two edges, cut into pieces of about a metre so that light can vary over it."""
    edges_m = np.array([along_m, across_m], dtype=float)
    lengths_m = np.linalg.norm(edges_m, axis=1)
    counts = np.ceil(lengths_m / _PIECE_M).astype(int)
    shares = (np.indices(counts).reshape(2, -1).T[:, None] + SQUARE).reshape(-1, 3, 2) / counts
    return make_part(material, np.asarray(first_m) + shares @ edges_m, shares * lengths_m + uv_start, WHITE)


def walls(material: str, x_m: Span, y_m: Span, z_m: Span, tint: Colour = WHITE, u_start_m: float = 0.0) -> list[Part]:
    """Four sides with the texture wrapped round them once, starting along the side that faces -y."""
    feet = [(x_m[0], y_m[0]), (x_m[1], y_m[0]), (x_m[1], y_m[1]), (x_m[0], y_m[1])]
    return walls_along(material, feet, z_m, tint, u_start_m)


def walls_along(material: str, feet: list[Span], z_m: Span, tint: Colour = WHITE, u_start_m: float = 0.0) -> list[Part]:
    """Round a footprint whose corners run anticlockwise."""
    sides = []
    for start, end in zip(feet, feet[1:] + feet[:1], strict=True):
        outline_m = [(*start, z_m[0]), (*end, z_m[0]), (*end, z_m[1]), (*start, z_m[1])]
        sides.append(face(material, outline_m, tint, (u_start_m, z_m[0])))
        u_start_m += math.dist(start, end)
    return sides


def box(material: str, x_m: Span, y_m: Span, z_m: Span, tint: Colour = WHITE) -> list[Part]:
    feet = [(x_m[0], y_m[0]), (x_m[1], y_m[0]), (x_m[1], y_m[1]), (x_m[0], y_m[1])]
    top = face(material, [(*foot, z_m[1]) for foot in feet], tint, feet[0])
    bottom = face(material, [(*foot, z_m[0]) for foot in reversed(feet)], tint, feet[0])
    return [*walls(material, x_m, y_m, z_m, tint, u_start_m=3 * x_m[0] + 7 * y_m[0]), top, bottom]


def beam(material: str, start_m: ArrayLike, end_m: ArrayLike, section_m: Span, tint: Colour = WHITE) -> list[Part]:
    """A box from one point to another. Its section is level width by depth, and u runs along it."""
    start, end = np.asarray(start_m, dtype=float), np.asarray(end_m, dtype=float)
    length_m = float(np.linalg.norm(end - start))
    along = (end - start) / length_m
    side = np.cross((0.0, 0.0, 1.0), along) if abs(along[2]) < 0.999 else np.array([0.0, 1.0, 0.0])
    side /= np.linalg.norm(side)
    shift_m = float(start @ (1.3, 2.9, 0.7))  # So that no two beams show the same patch of texture.
    pose = Pose(np.column_stack([along, side, np.cross(along, side)]), start - shift_m * along)
    half_width_m, half_depth_m = section_m[0] / 2, section_m[1] / 2
    spans_m = (shift_m, shift_m + length_m), (-half_width_m, half_width_m), (-half_depth_m, half_depth_m)
    return [part.moved(pose) for part in box(material, *spans_m, tint)]


def lathe(material: str, profile_m: Sequence[Span], sides: int, tint: Colour = WHITE) -> Part:
    """Spins (radius, height) points about z. Outside is on the right, walking along the profile."""
    radii_m, heights_m = np.array(profile_m, dtype=float).T
    angles_rad = np.linspace(0, math.tau, sides + 1)
    outward = np.column_stack([np.cos(angles_rad), np.sin(angles_rad), np.zeros(sides + 1)])
    up = np.array([0.0, 0.0, 1.0])
    lengths_m = np.hypot(np.diff(radii_m), np.diff(heights_m))
    walked_m = heights_m[0] + math.copysign(1, heights_m[-1] - heights_m[0]) * np.append(0.0, np.cumsum(lengths_m))
    band, side = (index.reshape(-1, 1) for index in np.indices((len(lengths_m), sides)))
    ring = (band + np.array([0, 0, 1, 0, 1, 1])).reshape(-1, 3)
    spoke = (side + np.array([0, 1, 1, 0, 1, 0])).reshape(-1, 3)
    band = np.repeat(band, 6).reshape(-1, 3)
    corners_m = radii_m[ring, None] * outward[spoke] + heights_m[ring, None] * up
    normals = np.diff(heights_m)[band, None] * outward[spoke] - np.diff(radii_m)[band, None] * up
    uv = np.stack([angles_rad[spoke] * radii_m.max(), walked_m[ring]], axis=-1)
    return make_part(material, corners_m, uv, tint, normals / lengths_m[band, None])
