"""Noisy pictures of plain solids on a plain floor, from known cameras."""

import cv2
import numpy as np
from scipy.spatial import ConvexHull

from app.geometry.camera import Camera
from app.geometry.pose import level_camera

CAMERA = Camera(480, 360, 420.0, 420.0, 239.5, 179.5)
_FINE = 3  # Samples along a pixel.


def prism(outline, height, taper=1.0):
    return np.array([[x * size, y * size, z] for x, y in outline for size, z in ((1, 0), (taper, height))])


BOX = prism([(-0.5, -0.3), (0.5, -0.3), (0.5, 0.3), (-0.5, 0.3)], 0.7)
HUT = np.vstack([prism([(-0.6, -0.4), (0.6, -0.4), (0.6, 0.4), (-0.6, 0.4)], 0.5), [[-0.6, 0, 0.85], [0.6, 0, 0.85]]])
# No two of its sides are parallel or square to each other.
ROCK = prism([(-0.6, -0.3), (0.2, -0.6), (0.65, 0.0), (0.3, 0.55), (-0.45, 0.4)], 0.7, taper=0.65)


def orbit(views, sweep_deg, seed=0):
    """As by hand: uneven in step, height and aim."""
    random = np.random.default_rng(seed)
    bearings = np.radians(20 + np.linspace(0, sweep_deg, views) + random.normal(0, 0.7, views))
    return [
        level_camera(
            [2 * np.cos(at), 2 * np.sin(at), 1.5 + 0.15 * np.sin(3 * at)],
            at + np.pi + random.normal(0, 0.03),
            0.55 + random.normal(0, 0.02),
        )
        for at in bearings
    ]


def pan(views, sweep_deg):
    yaws = np.radians(210 + np.linspace(-sweep_deg, sweep_deg, views) / 2)
    return [level_camera([1.8, 1.0, 1.5], yaw, 0.55) for yaw in yaws]


def render(solid, poses, camera=CAMERA):
    random, hull = np.random.default_rng(0), ConvexHull(solid)
    fine = camera.resized(_FINE * camera.width, _FINE * camera.height)
    images = []
    for pose in poses:
        canvas = np.full((fine.height, fine.width), 200, np.uint8)
        corners = np.rint(fine.project(pose.inverse().apply(solid))).astype(np.int32)
        for face, plane in zip(hull.simplices, hull.equations, strict=True):
            if plane[:3] @ pose.translation + plane[3] > 0:
                cv2.fillConvexPoly(canvas, corners[face], round(85 + plane[:3] @ (30, 17, 45)))
        grey = cv2.GaussianBlur(
            cv2.resize(canvas, (camera.width, camera.height), interpolation=cv2.INTER_AREA), (3, 3), 0
        )
        images.append(np.dstack([(grey + random.normal(0, 2, grey.shape)).clip(0, 255).astype(np.uint8)] * 3))
    return images
