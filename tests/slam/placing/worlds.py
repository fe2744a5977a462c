"""Maps of known scenes, in a tracker's arbitrary frame, and the clues that go with them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from app.capture.fixes import Fix
from app.geometry.geodesy import Takeoff
from app.geometry.pose import Similarity, level_camera
from app.mapping.sparse_map import SparseMap
from app.messages import Keyframe
from app.slam.placing.clues import Clues
from app.slam.placing.placement import place
from tests.capture.footage import CAMERA

MAP_FROM_TRUTH = Similarity(0.037, Rotation.from_rotvec([1.0, -2.0, 0.5]).as_matrix(), np.array([3.0, -1.0, 2.0]))
HERE = Takeoff(100.0, 14.0, 90.0)


def yard(size_m, ground=True):
    random = np.random.default_rng(0)
    bush = random.uniform((-0.2, -0.2, 0), (0.2, 0.2, 0.4), (300, 3))
    return size_m * np.vstack([bush, random.uniform((-1.3, -1.3, 0), (1.3, 1.3, 0), (1500 * ground, 3))])


def orbit(radius_m, heights_m, turn_rad=6.0):
    yaws = np.linspace(0, turn_rad, len(heights_m))
    return [
        level_camera([-radius_m * np.cos(yaw), -radius_m * np.sin(yaw), height_m], yaw, 0.3)
        for yaw, height_m in zip(yaws, heights_m, strict=True)
    ]


def tracked(poses, points, images=None, camera=CAMERA):
    moved = {str(index): MAP_FROM_TRUTH.move(pose) for index, pose in enumerate(poses)}
    keyframes = []
    for name in list(moved)[:: len(moved) // 30 + 1]:
        seen = moved[name].inverse().apply(MAP_FROM_TRUTH.apply(points))
        ids, path = np.flatnonzero(seen[:, 2] > 0), images[int(name)] if images else Path()
        keyframes.append(Keyframe(int(name), name, path, camera, moved[name], ids, seen[ids]))
    return SparseMap(tuple(keyframes), moved, len(poses), None, 0.5)


def fixes_at(places_m, takeoff=HERE, **changes):
    """Take-off is 200 m above the sea."""
    lon_lat_deg = takeoff.to_earth(places_m[:, :2]).tolist()
    return [replace(Fix(*at, 200 + z, z), **changes) for at, z in zip(lon_lat_deg, places_m[:, 2], strict=True)]


def centres(poses):
    return np.array([pose.translation for pose in poses])


def placed(sparse, **clues):
    return place(sparse, Clues(**clues), lambda _: None)


def scale_error(result):
    return abs(result.keyframes[0].scale * MAP_FROM_TRUTH.scale - 1)


def turn_from_truth(result, poses):
    return result.frame_poses["0"].rotation @ poses[0].rotation.T


def tilt_deg(result, poses):
    return np.degrees(np.arccos(min(1.0, turn_from_truth(result, poses)[2, 2])))
