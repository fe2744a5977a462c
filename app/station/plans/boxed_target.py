"""Where a target stands, from a box round it in the picture of a drone on the ground and one length that is known."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import shapely

from app.drones.tello.driver import TELLO
from app.errors import BadInput
from app.geometry.pose import level_camera

_EDGE = 0.01  # A box this near an edge of the picture is taken to be cut off by it.
_SMALLEST = 0.02
_OBLONG_DEPTH = 0.7  # Of its width.
_LENGTH_ERROR = 0.07  # Of a length that was paced.
_BEARING_ERROR_RAD = math.radians(2)  # Real Tellos' pictures are up to 1.8° off centre.
_LOWEST_FOOT_RAD = math.radians(-5)  # What is boxed below this is the ground in front of the drone.
_LEAST_RISE_RAD = math.radians(1)
_FURTHEST_M = 100.0


class Known(StrEnum):
    DISTANCE = "distance"  # From the drone to the near side.
    WIDTH = "width"  # Across the line of sight.
    HEIGHT = "height"


@dataclass(frozen=True)
class Box:
    """Shares of the picture's width and height, from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class Circle:
    ahead_m: float
    left_m: float
    radius_m: float


@dataclass(frozen=True)
class BoxedTarget:
    target: Circle
    height_m: float | None  # None if its top is out of the picture.
    distance_m: float
    width_m: float


def locate(box: Box, known: Known, length_m: float) -> BoxedTarget:
    """The picture shows no depth, so the circle holds both a round target and an oblong seen face on."""
    _check(box, known)
    bearing_rad, half_rad, rise = _angles(box)
    if rise < _LEAST_RISE_RAD:
        raise BadInput("The box holds only the ground in front of the drone. Draw it round the target, near the top.")
    # With the near side at a distance of 1 along the line of sight:
    half_width, radius = math.tan(half_rad), math.sin(half_rad) / (1 - math.sin(half_rad))
    oblong = shapely.box(1, -half_width, 1 + _OBLONG_DEPTH * 2 * half_width, half_width)
    round_one = shapely.Point(1 + radius, 0).buffer(radius)
    nearest_m, furthest_m = {
        Known.DISTANCE: (length_m, length_m),
        Known.WIDTH: (length_m / (2 * radius), length_m / (2 * half_width)),
        Known.HEIGHT: (length_m / rise / (1 + radius), length_m / rise),  # Its top may be a ridge, or the near edge.
    }[known]
    corners_m = [
        shapely.get_coordinates(shape) * distance_m * (1 + error)
        for shape, distance_m in ((round_one, nearest_m), (oblong, furthest_m))
        for error in (-_LENGTH_ERROR, _LENGTH_ERROR)
    ]
    footprints = shapely.multipoints(np.concatenate(corners_m))
    range_m = shapely.minimum_bounding_circle(footprints).centroid.x
    radius_m = shapely.minimum_bounding_radius(footprints) + range_m * _BEARING_ERROR_RAD
    if range_m + radius_m > _FURTHEST_M:
        raise BadInput(
            f"That puts the target {range_m:.0f} m away, too far for a Tello. Check the {known} and the box."
        )
    distance_m = (nearest_m + furthest_m) / 2
    height_m = length_m if known is Known.HEIGHT else rise * distance_m * (1 + radius)
    circle = range_m * math.cos(bearing_rad), range_m * math.sin(bearing_rad), radius_m
    return BoxedTarget(
        Circle(*(round(float(each_m), 2) for each_m in circle)),
        height_m=None if box.top < _EDGE else max(round(height_m, 1), 0.1),
        distance_m=round(distance_m, 1),
        width_m=round(length_m if known is Known.WIDTH else 2 * half_width * distance_m, 1),
    )


def _check(box: Box, known: Known) -> None:
    if min(box.right - box.left, box.bottom - box.top) < _SMALLEST:
        raise BadInput("The box is too small to measure. Draw it round the whole target.")
    if box.left < _EDGE or box.right > 1 - _EDGE:
        raise BadInput("The target runs off the side of the picture. Turn the drone towards it, or move it back.")
    if known is Known.HEIGHT and box.top < _EDGE:
        raise BadInput(
            "The target's top is out of the picture, so its height tells nothing. Give its distance or width."
        )


def _angles(box: Box) -> tuple[float, float, float]:
    """The bearing, half the angle across, and the rise from foot to top for each metre of distance.

    The rise is taken between the box's own edges, so that a unit's tilt and a slope of the ground drop out.
    """
    camera = TELLO.camera
    rotation = level_camera(np.zeros(3), 0.0, TELLO.camera_tilt_down_rad).rotation
    middle = (box.left + box.right) / 2
    shares = np.array([(box.left, box.top), (box.right, box.top), (middle, box.top), (middle, box.bottom)])
    x, y, z = rotation @ camera.rays(shares * (camera.width, camera.height) - 0.5).T
    left_rad, right_rad = np.arctan2(y, x)[:2]
    top, foot = (z / np.hypot(x, y))[2:]
    rise = top - max(foot, math.tan(_LOWEST_FOOT_RAD))
    return float(left_rad + right_rad) / 2, float(left_rad - right_rad) / 2, float(rise)
