"""Compiling takes seconds the first time, which a drone in the air cannot wait for."""

import numpy as np

from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.slam.tracking.bundle import adjust
from app.slam.tracking.landmark_map import LandmarkMap, View
from app.slam.tracking.patches import cut_patches, find_patches


def compile_kernels() -> None:
    grey = np.random.default_rng(0).integers(0, 255, (64, 64), dtype=np.uint8)
    corners = np.array([[20, 20], [40, 25], [30, 45]])
    pixels, patches = corners.astype(float), cut_patches(grey, corners)
    find_patches(grey, patches, pixels, np.tile(np.eye(2), (3, 1, 1)), reach_px=1)

    world = LandmarkMap(Camera.centred(64, 64, 64.0))
    ids = np.arange(len(corners))
    world.views += [View(index, "", 0.0, 0, Pose.identity(), ids, pixels, np.zeros(1)) for index in range(2)]
    world.add_landmarks(world.views[0], pixels, patches, inverse_depth=1.0)
    if selection := world.select(world.views[1:], world.views[:1]):
        adjust(selection.bundle, rounds=1)
    world.locate(Pose.identity(), ids, pixels)
