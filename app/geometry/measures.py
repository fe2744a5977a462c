"""Length, height and area between picked points, each with what the picking leaves in doubt."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from app.errors import BadInput
from app.geometry.arrays import Floats
from app.geometry.pose import Pose

_UP_DOUBT_RAD = math.radians(0.5)
_FLAT_SHARE = 0.05  # Of an outline's width. Points further from their plane than this are not one flat face.


@dataclass(frozen=True)
class Figure:
    """In the points' units, whatever their scale may be."""

    value: float
    deviation: float  # One standard deviation.
    note: str | None = None


def length(points: Floats, point_doubt: float) -> Figure:
    """Along the line through all the points."""
    steps = np.diff(points, axis=0)
    sizes = np.linalg.norm(steps, axis=1)
    if not sizes.any():
        raise BadInput("The points are in one place. Pick two that lie apart.")
    directions = np.pad(steps[sizes > 0] / sizes[sizes > 0, None], ((1, 1), (0, 0)))
    return Figure(float(sizes.sum()), point_doubt * float(np.linalg.norm(np.diff(directions, axis=0))))


def height(points: Floats, point_doubt: float) -> Figure:
    x, y, z = (points[1] - points[0]).tolist()
    return Figure(abs(z), math.hypot(math.sqrt(2) * point_doubt, _UP_DOUBT_RAD * math.hypot(x, y)))


def area(points: Floats, point_doubt: float) -> Figure:
    """Inside the outline, on the plane that fits it best."""
    plane_from_model, outline = flatten(points)
    corners = plane_from_model.apply(points)
    chords = np.roll(corners[:, :2], -1, axis=0) - np.roll(corners[:, :2], 1, axis=0)
    is_bent = np.abs(corners[:, 2]).max() > max(3 * point_doubt, _FLAT_SHARE * math.sqrt(outline.area))
    note = "The points are not in one plane, so the surface between them is larger." if is_bent else None
    return Figure(outline.area, point_doubt * float(np.linalg.norm(chords)) / 2, note)


def flatten(points: Floats) -> tuple[Pose, shapely.Polygon]:
    """`plane_from_model` for the points' best plane, whose z never points down, and their outline in it."""
    centre = points.mean(axis=0)
    _, spreads, axes = np.linalg.svd(points - centre, full_matrices=False)
    if spreads[1] <= 1e-6 * spreads[0]:
        raise BadInput("The points lie on one line. Pick three or more round the edge.")
    normal = axes[2] * math.copysign(1.0, axes[2, 2])
    rotation = np.array([axes[0], np.cross(normal, axes[0]), normal])
    plane_from_model = Pose(rotation, -rotation @ centre)
    outline = shapely.Polygon(plane_from_model.apply(points)[:, :2])
    if not outline.is_valid:
        raise BadInput("The outline crosses itself. Pick its points in order round the edge.")
    return plane_from_model, outline
