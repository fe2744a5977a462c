"""True optical flow from the simulator, in the place of DROID-SLAM's network. The tracker learns nothing else."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from app.geometry.arrays import Floats, Image, Ints
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.rays import rays
from app.networks.droid.operator import Answer, Question
from app.networks.droid.projection import CELL_PX, grid_camera, grid_pixels
from app.sim.scenes.scene import Scene
from benchmarks.measures import ray_caster

_DAMPING = 1e-3  # The same everywhere, so that it tells nothing.
_SHORT_OF_SURFACE = 0.995
_WIDEST_RAY = 1.5  # Of the picture's corner. Further out, a lens's polynomial may fold back into the picture.
_WARP_KNOTS = (3, 4)


@dataclass(eq=False)
class _View:
    name: str
    grid: Camera
    mission_from_camera: Pose | None
    surface: tuple[Ints, Floats] | None = None  # The pixels that are not sky, and their points.


class TrueFlow:
    def __init__(
        self,
        scene: Scene,
        true_camera: Camera,
        pose_of: Callable[[str], Pose | None],
        *,
        assumed_camera: Camera | None = None,
        noise_px: float = 0.0,
        warp_px: float = 0.0,
    ) -> None:
        """`pose_of` gives a frame's true pose by its name. `assumed_camera` is the tracker's, if that differs.

        Each pixel's flow is off by `noise_px`, and whole regions' by `warp_px`: standard deviations in pixels of the
        network's picture. An edge always gets the same errors, so that asking again does not average them out.
        """
        self._caster = ray_caster(np.concatenate([scene.triangles_m, scene.ground_triangles_m]))
        self._true, self._assumed, self._pose_of = true_camera, assumed_camera or true_camera, pose_of
        self._noise_px, self._warp_px = noise_px, warp_px
        self._widest = _WIDEST_RAY * np.abs(true_camera.rays(np.zeros(2))[:2]).max()

    def encode(self, name: str, picture: Image) -> _View:
        return _View(name, grid_camera(self._assumed.resized(picture.shape[1], picture.shape[0])), self._pose_of(name))

    def answer(self, question: Question) -> Answer:
        edges = zip(question.sources, question.targets, question.states, strict=True)
        states = [self._flow(source, target) if state is None else state for source, target, state in edges]
        goals_px, weights = torch.stack(states).to(question.matches_px.device).chunk(2, 1)
        damping = weights.new_full((len(question.edge_counts), weights.shape[2]), _DAMPING)
        return Answer((goals_px - question.matches_px) * weights, weights, damping, states)

    def _flow(self, source: _View, target: _View) -> torch.Tensor:
        """4 x pixels: where each is seen in the target, and twice whether it is."""
        flow = np.zeros((4, source.grid.width * source.grid.height), np.float32)
        if source.mission_from_camera and target.mission_from_camera:
            source.surface = source.surface or self._surface(source.grid, source.mission_from_camera)
            rows, pixels = self._sightings(source.surface[1], target.grid, target.mission_from_camera)
            seen = source.surface[0][rows]
            flow[:2, seen], flow[2:, seen] = pixels.T, 1
            if self._noise_px or self._warp_px:
                flow[:2] += self._errors_px(source, target) / CELL_PX
        return torch.from_numpy(flow)

    def _surface(self, grid: Camera, mission_from_camera: Pose) -> tuple[Ints, Floats]:
        filmed_px = self._assumed.project(grid.rays(grid_pixels(grid)))
        directions = self._true.rays(filmed_px) @ mission_from_camera.rotation.T
        depths_m = self._caster.cast_rays(rays(mission_from_camera.translation, directions), nthreads=1)[
            "t_hit"
        ].numpy()
        hit = np.flatnonzero(np.isfinite(depths_m))
        return hit, mission_from_camera.translation + directions[hit] * depths_m[hit, None]

    def _sightings(self, points_m: Floats, grid: Camera, mission_from_camera: Pose) -> tuple[Ints, Floats]:
        """Which points are in view and not hidden, and where on the grid."""
        local_m, eye_m = mission_from_camera.inverse().apply(points_m), mission_from_camera.translation
        rows = np.flatnonzero(np.maximum(np.abs(local_m[:, 0]), np.abs(local_m[:, 1])) < self._widest * local_m[:, 2])
        rows = rows[self._true.contains(self._true.project(local_m[rows]))]
        if len(rows):
            sights = rays(eye_m, points_m[rows] - eye_m)
            rows = rows[~self._caster.test_occlusions(sights, tfar=_SHORT_OF_SURFACE, nthreads=1).numpy()]
        seen = local_m[rows] if self._assumed == self._true else self._assumed.rays(self._true.project(local_m[rows]))
        return rows, grid.project(seen)

    def _errors_px(self, source: _View, target: _View) -> Floats:
        rng, size = np.random.default_rng(zlib.crc32(f"{source.name} {target.name}".encode())), source.grid
        warp = cv2.resize(rng.normal(0, self._warp_px, (*_WARP_KNOTS, 2)), (size.width, size.height))
        return (warp + rng.normal(0, self._noise_px, warp.shape)).reshape(-1, 2).T
