"""Cheap stand-ins for video, tracker and mapper. They read the simulator's truth, and spoil it."""

from collections import deque
from functools import cache

import numpy as np
import trimesh
from scipy.ndimage import minimum_filter

from app.geometry.pose import Pose
from app.messages import MappingStarted, OccupancyGrid, PoseEstimate, SurfaceCloud, VideoPacket
from app.sim.scenes.catalogue import build_scene
from app.sim.tello import SimulatedTello

BLANK_PICTURE = b"\x00\x00\x00\x01\x41\x9a\x00"
POINTS_PER_M2 = 150
STEREO_RANGE_M = 10.0
GRID_CELL_M = 0.2


def sampled_m(triangles_m):
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles_m), process=False)
    points_m = trimesh.sample.sample_surface(mesh, int(mesh.area * POINTS_PER_M2), seed=1)[0]
    return points_m[np.unique(np.floor(points_m / 0.08) @ [1, 1e3, 1e6], return_index=True)[1]]


@cache
def scene_surface_m(name, seed):
    scene = build_scene(name, seed)
    near = (np.linalg.norm(scene.triangles_m[..., :2] - scene.centre_m, axis=-1) < 12).all(axis=1)
    return sampled_m(scene.triangles_m[near])


class BlankVideoTello:
    """The stepped simulator as a link, with pictures that cost nothing to draw."""

    def __init__(self, scene, seed, options):
        self._tello = SimulatedTello(scene, seed, options)
        self.truth = self._tello.truth

    def send(self, data, now_s):
        self._tello.send(data, now_s)

    def receive(self, now_s):
        for shot in self._tello.advance(now_s):
            self._tello.transmit(shot, [BLANK_PICTURE])
        return self._tello.receive(now_s)

    def close(self):
        pass


class StandInTracker:
    """Late, noisy poses with a wrong lag, in a map whose scale is wrong and is corrected now and then."""

    def __init__(self, truth, rng):
        self._truth, self._rng = truth, rng
        self._lag_error_s = rng.uniform(-0.3, 0.3)
        self._start_m = None
        self._scaled_s = None
        self.scale = rng.uniform(0.96, 1.04)
        self.correction = 0
        self.true_pose = None

    def step(self, inbox, now_s):
        self.true_pose = None
        if any(isinstance(message, MappingStarted) for message in inbox):
            self._start_m = self._truth.path_m[-1]
        packets = [message for message in inbox if isinstance(message, VideoPacket)]
        if self._start_m is None or not packets:
            return []
        picture = self._truth.pictures[-1]
        pose = picture.mission_from_camera
        if self._scaled_s is None and np.linalg.norm(pose.translation - self._start_m) > 0.9:
            self._scaled_s = now_s + 1.5
        if self._scaled_s is None or now_s < self._scaled_s:
            return []
        if now_s - self._scaled_s > 30 * (self.correction + 1):
            self.correction += 1
            self.scale = self._rng.uniform(0.97, 1.03)
        self.true_pose = pose
        noisy = Pose(pose.rotation, self.scale * pose.translation + self._rng.normal(0, 0.02, 3))
        arrived_s = packets[-1].stamp_s
        return [
            PoseEstimate(min(picture.exposed_s + self._lag_error_s, arrived_s), arrived_s, noisy, self.correction, 200)
        ]


class StandInMapper:
    """Surface that the true camera has seen, with noise and floaters, a second or two late."""

    def __init__(self, truth, tracker, rng, extra_triangles_m=(), has_texture=None):
        self._camera, self._tracker, self._rng = truth.camera.without_distortion(), tracker, rng
        centre_m = truth.scene.centre_m
        surface_m = np.vstack([scene_surface_m(truth.scene_name, truth.seed), *map(sampled_m, extra_triangles_m)])
        ground_m = np.column_stack([centre_m + rng.uniform(-14, 14, (25_000, 2)), np.zeros(25_000)])
        self._points_m = np.vstack([surface_m, ground_m])
        self._textured = np.ones(len(self._points_m), bool) if has_texture is None else has_texture(self._points_m)
        self._noisy_m = self._points_m + rng.normal(0, 0.025, self._points_m.shape)
        self._seen = np.zeros(len(self._points_m), bool)
        self._floaters_m = []
        self._keyframe_m = np.full(3, np.inf)
        self._pending = deque()

    def step(self, now_s):
        pose = self._tracker.true_pose
        if pose is not None and np.linalg.norm(pose.translation - self._keyframe_m) > 0.6:
            self._keyframe_m = pose.translation
            self._pending.append((now_s + self._rng.uniform(1, 2), pose))
        if not self._pending or now_s < self._pending[0][0]:
            return []
        self._look_from(self._pending.popleft()[1])
        points_m = self._tracker.scale * np.vstack([self._noisy_m[self._seen], *self._floaters_m])
        cells = np.floor((points_m - points_m.min(axis=0)) / GRID_CELL_M).astype(int)
        occupied = np.zeros(cells.max(axis=0) + 1, bool)
        occupied[tuple(cells.T)] = True
        correction = self._tracker.correction
        return [
            SurfaceCloud(now_s, correction, points_m),
            OccupancyGrid(now_s, correction, points_m.min(axis=0), GRID_CELL_M, occupied),
        ]

    def _look_from(self, mission_from_camera):
        points = mission_from_camera.inverse().apply(self._points_m)
        ahead = np.flatnonzero((points[:, 2] > 0.3) & (points[:, 2] < STEREO_RANGE_M))
        pixels = self._camera.project(points[ahead])
        inside = self._camera.contains(pixels, margin_px=40)
        ahead, bins = ahead[inside], (pixels[inside] // 20).astype(int).T
        depths_m, standing = points[ahead, 2], self._points_m[ahead, 2] > 0
        nearest_m = np.full((48, 36), np.inf)
        np.minimum.at(nearest_m, tuple(bins[:, standing]), depths_m[standing])
        slack_m = np.where(standing, 0.15 * depths_m + 0.2, 0.1)  # A wall seen at a slant must not hide itself.
        close_m = np.where(nearest_m < 3, nearest_m, np.inf)  # Close by, a wall's points lie many bins apart.
        nearest_m = np.minimum(minimum_filter(nearest_m, 3), minimum_filter(close_m, 9))
        visible = ahead[depths_m < nearest_m[tuple(bins)] + slack_m]
        self._seen[visible[self._textured[visible]]] = True
        if len(visible):
            eye_m, behind_m = mission_from_camera.translation, self._points_m[self._rng.choice(visible, 2)]
            self._floaters_m.append(eye_m + self._rng.uniform(0.8, 1.2, (2, 1)) * (behind_m - eye_m))
