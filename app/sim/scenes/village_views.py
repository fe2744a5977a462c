"""A village as a drone sees it from above, with the outlines of its roofs: for training and testing a detector."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.random import Generator
from shapely import Polygon

from app.geometry.arrays import Floats, Image
from app.geometry.camera import Camera
from app.geometry.flight_plan import polygons_of
from app.geometry.pose import Pose, level_camera
from app.sim.render.renderer import Renderer
from app.sim.scenes.scene import Scene
from app.sim.scenes.shapes import flat_normals

_DETAIL = 2  # Drawn so many times as wide and shrunk, since the renderer does not smooth edges.
_NEAR_M = 4.0
_LOWEST_ROOF_M = 2.2  # Above a van.


@dataclass(frozen=True)
class Viewpoint:
    centre_m: tuple[float, float]  # Under the camera.
    metres_per_pixel: float  # On the ground.
    height_m: float = 40.0
    yaw_rad: float = 0.0  # Of the picture's top, from the scene's x.
    tilt_rad: float = 0.0  # Forward, from straight down.
    exposure: float = 1.0


def views_from_above(scene: Scene, viewpoints: list[Viewpoint], size_px: int) -> Iterator[tuple[Image, list[Polygon]]]:
    """Red, green and blue, and each roof as far as it is in the picture. The top left corner is (0, 0).

    Painting the scene's materials takes seconds, and is done once for all the views.
    """
    roofs_m, drawn_px = _roof_triangles_m(scene), _DETAIL * size_px
    with closing(Renderer(scene, Camera.centred(drawn_px, drawn_px, drawn_px), _NEAR_M)) as renderer:
        for point in viewpoints:
            camera = Camera.centred(size_px, size_px, point.height_m / point.metres_per_pixel)
            pose = level_camera(
                np.array([*point.centre_m, point.height_m]), point.yaw_rad, math.pi / 2 - point.tilt_rad
            )
            renderer.change_lens(camera.resized(drawn_px, drawn_px))
            drawn = cv2.resize(renderer.draw(pose, point.exposure), (size_px, size_px), interpolation=cv2.INTER_AREA)
            yield np.asarray(cv2.cvtColor(drawn, cv2.COLOR_RGBA2RGB), np.uint8), _outlines_px(roofs_m, camera, pose)


def random_viewpoints(
    scene: Scene, rng: Generator, count: int, size_px: int, metres_per_pixel: tuple[float, float]
) -> list[Viewpoint]:
    """Most hold a building. They lean as a wide lens's views do from low down, or as little as a map."""
    low_m, high_m = np.reshape(shapely.total_bounds(scene.buildings_m), (2, 2))
    viewpoints = []
    for _ in range(count):
        scale = math.exp(rng.uniform(*np.log(metres_per_pixel)))
        span_m, roof_m = scale * size_px, scene.buildings_m[rng.integers(len(scene.buildings_m))]
        near_roof_m = roof_m.centroid.coords[0] + rng.uniform(-0.45, 0.45, 2) * span_m
        x_m, y_m = near_roof_m if rng.random() < 0.85 else rng.uniform(low_m, high_m)
        height_m = max(span_m * rng.uniform(0.65, 1.6), 25.0)
        turns_rad = rng.uniform(0, math.tau), rng.normal(0, 0.06)
        viewpoints.append(Viewpoint((x_m, y_m), scale, height_m, *turns_rad, rng.uniform(0.85, 1.3)))
    return viewpoints


def _roof_triangles_m(scene: Scene) -> list[Floats]:
    triangles_m = scene.target_triangles_m
    heights_m = triangles_m[..., 2] - scene.ground_m(triangles_m)
    upper_m = triangles_m[(flat_normals(triangles_m)[:, 0, 2] > 0.3) & (heights_m.min(axis=1) > _LOWEST_ROOF_M)]
    return [upper_m[shapely.contains_xy(roof_m, upper_m[..., :2].mean(axis=1))] for roof_m in scene.buildings_m]


def _outlines_px(roofs_m: list[Floats], camera: Camera, scene_from_camera: Pose) -> list[Polygon]:
    picture_px, outlines_px = shapely.box(0, 0, camera.width, camera.height), []
    for roof_m in roofs_m:
        corners_px = camera.project(scene_from_camera.inverse().apply(roof_m)) + 0.5
        if camera.contains(corners_px, margin_px=-0.25 * camera.width).any():
            roof_px = shapely.union_all(shapely.buffer(shapely.polygons(corners_px), 0.05, join_style="bevel"))
            if pieces_px := polygons_of(roof_px.intersection(picture_px)):
                outlines_px.append(Polygon(max(pieces_px, key=lambda piece: piece.area).exterior).simplify(0.3))
    return outlines_px
