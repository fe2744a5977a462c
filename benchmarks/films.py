"""Two-ring orbits filmed in the simulator, stored in the same form as the real sets."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import shapely

from app.formats.mission.result_files import POSES_FILE, write_poses
from app.geometry.pose import Pose, level_camera
from app.sim.render.video import film
from app.sim.scenes.catalogue import build_scene
from app.sim.scenes.scene import Scene

_SEED = 1
_STANDOFF_M = 2.5
_CHANGEOVER = 6.0  # How briskly the camera goes from one ring's height to the other's.


@dataclass(frozen=True)
class Film:
    scene_name: str
    seconds: int = 25
    fps: int = 15
    frames: range | None = None  # Only these are filmed.

    def scene(self) -> Scene:
        return build_scene(self.scene_name, _SEED)

    def make(self, folder: Path) -> Path:
        """Films it, unless `folder` has it already."""
        if not (folder / "camera.json").exists():
            (folder / "truth").mkdir(parents=True, exist_ok=True)
            poses = two_rings(self.scene(), self.seconds * self.fps)
            poses = [poses[index] for index in self.frames] if self.frames else poses
            camera = film(self.scene_name, _SEED, poses, folder / "video.mp4", self.fps)
            write_poses(folder / "truth" / POSES_FILE, {str(index): pose for index, pose in enumerate(poses)})
            (folder / "camera.json").write_text(json.dumps(asdict(camera)), encoding="utf-8")
        return folder


def two_rings(scene: Scene, frames: int) -> list[Pose]:
    """Once round at half the target's height and once above it, aimed at its middle. The end meets the start."""
    centre_m = np.array(shapely.minimum_bounding_circle(scene.outline_m).centroid.coords[0])
    height_m, reach_m = scene.target_triangles_m[..., 2].max(), shapely.minimum_bounding_radius(scene.outline_m)
    radius_m = reach_m + max(_STANDOFF_M, height_m)
    low_m, high_m = max(1.0, height_m / 2), height_m + 0.3 * radius_m
    poses = []
    for turn_rad in np.linspace(0, 2 * math.tau, frames, endpoint=False):
        up_m = low_m + (high_m - low_m) * (1 - math.tanh(_CHANGEOVER * math.sin(turn_rad / 2 + 0.3))) / 2
        up_m += 0.04 * math.sin(7 * turn_rad)
        x_m, y_m = centre_m - radius_m * np.array([math.cos(turn_rad), math.sin(turn_rad)])
        tilt_rad = math.atan2(up_m - 0.45 * height_m, radius_m)
        poses.append(level_camera(np.array([x_m, y_m, up_m]), turn_rad + 0.03 * math.sin(5 * turn_rad), tilt_rad))
    return poses
