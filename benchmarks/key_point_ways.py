"""Rendered ways through a scene, with the rough points that a tracker would have of each picture."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.random import Generator

from app.drones.tello.driver import TELLO
from app.geometry.arrays import Floats, Image
from app.geometry.pose import Pose, level_camera, wrap_rad
from app.sim.render.renderer import Renderer
from app.sim.scenes.scene import Scene
from app.sim.unit import random_stream

CAMERA = TELLO.camera.resized(384, 288)

_STEP_M, _TURN_RAD = 0.42, math.radians(30)  # Between pictures.
_FROM_WALL_M, _SHORTEST_LEG_M, _LONGEST_LEG_M = 1.5, 2.0, 25.0
_SWAY = np.array([0.2, 0.2, 0.2, math.radians(7), math.radians(2)])  # Standard deviations: x, y, z, yaw and tilt.
_SWAY_KEPT = 0.8  # From one picture to the next.
_HEIGHT_M = 1.35
_POINTS, _DEPTH_NOISE, _WILD_SHARE = 200, 0.03, 0.03
_BASELINE_M, _LEAST_PARALLAX_RAD = 2.0, math.radians(1.5)


@dataclass(frozen=True, eq=False)
class Picture:
    mission_from_camera: Pose
    image: Image
    depth_m: Floats  # True.
    pixels: Floats
    measured_m: Floats  # The depth at each of those, with errors.


def corridor_way(scene: Scene) -> list[tuple[complex, float]]:
    """Places and yaws along every corridor once, away from take-off, so that a junction is met from one side only."""
    assert scene.open_m is not None
    way: list[tuple[complex, float]] = []
    junctions_m, reached_m = [complex(*junction.place_m) for junction in scene.junctions], {0j}
    legs = [(0j, 0.0, quarter * math.pi / 2) for quarter in (2, 3, 1, 0)]
    while legs:
        start_m, came_rad, yaw_rad = legs.pop()
        along = complex(math.cos(yaw_rad), math.sin(yaw_rad))
        line_m = start_m + along * np.arange(0, _LONGEST_LEG_M, 0.1)
        open_m = 0.1 * np.argmin([*shapely.contains_xy(scene.open_m, line_m.real, line_m.imag), False])
        ahead_m = [each for each in junctions_m if _is_on_leg((each - start_m) / along, open_m)]
        end_m = min(ahead_m, key=lambda each: abs(each - start_m), default=start_m + along * (open_m - _FROM_WALL_M))
        if end_m in reached_m or open_m < _FROM_WALL_M + _SHORTEST_LEG_M:
            continue
        reached_m.add(end_m)
        turn_rad = wrap_rad(yaw_rad - came_rad)
        turns = np.linspace(0, 1, round(abs(turn_rad) / _TURN_RAD), endpoint=False)
        way += [(start_m, came_rad + share * turn_rad) for share in turns]
        way += [(start_m + along * gone_m, yaw_rad) for gone_m in np.arange(0, abs(end_m - start_m), _STEP_M)]
        legs += [(end_m, yaw_rad, yaw_rad + quarter * math.pi / 2) for quarter in (-1, 1, 0) if ahead_m]
    return way


def open_way(scene: Scene) -> list[tuple[complex, float]]:
    """Out to the goal, wherever the straight line keeps clear of buildings, on three parallel lines."""
    assert scene.open_m is not None
    goal_m = complex(*scene.goals_m[0][:2])
    along = goal_m / abs(goal_m)
    places_m = (along * (np.arange(0, abs(goal_m), _STEP_M) + 1j * np.array([[0], [5], [-5]]))).ravel()
    is_clear = shapely.contains_xy(scene.open_m.buffer(-1.0), places_m.real, places_m.imag)
    return [(complex(place_m), float(np.angle(along))) for place_m in places_m[is_clear]]


def pictures(scene: Scene, way: list[tuple[complex, float]]) -> Iterator[Picture]:
    random, renderer = random_stream(scene.seed, "key point way"), Renderer(scene, CAMERA)
    sway = np.zeros(len(_SWAY))
    for place_m, yaw_rad in way:
        sway = _SWAY_KEPT * sway + math.sqrt(1 - _SWAY_KEPT**2) * random.normal(0, _SWAY)
        position_m = np.array([place_m.real, place_m.imag, _HEIGHT_M]) + sway[:3]
        pose = level_camera(position_m, yaw_rad + sway[3], TELLO.camera_tilt_down_rad + sway[4])
        image = renderer.draw(pose)[..., :3].copy()
        depth_m = renderer.depth_m()
        travel = np.array([math.cos(yaw_rad), math.sin(yaw_rad), 0]) @ pose.rotation
        yield Picture(pose, image, depth_m, *_tracked(image, depth_m, travel, random))
    renderer.close()


def _is_on_leg(local_m: complex, open_m: float) -> bool:
    return abs(local_m.imag) < 0.1 and 0.1 < local_m.real < open_m


def _tracked(image: Image, depth_m: Floats, travel: Floats, random: Generator) -> tuple[Floats, Floats]:
    """Corners only, so plain walls have none. Nor has the way straight ahead, which shows no parallax."""
    corners = cv2.goodFeaturesToTrack(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), _POINTS, 0.01, 8)
    pixels = np.empty((0, 2)) if corners is None else np.reshape(corners, (-1, 2)).astype(float)
    true_m = depth_m[pixels[:, 1].astype(int), pixels[:, 0].astype(int)]
    points_m = CAMERA.rays(pixels) * true_m[:, None]
    parallax_rad = _BASELINE_M * np.linalg.norm(np.cross(points_m, travel), axis=1) / (points_m**2).sum(axis=1)
    errors = random.normal(0, np.where(random.random(len(pixels)) < _WILD_SHARE, 10 * _DEPTH_NOISE, _DEPTH_NOISE))
    kept = parallax_rad > _LEAST_PARALLAX_RAD
    return pixels[kept], (true_m * np.exp(errors))[kept]
