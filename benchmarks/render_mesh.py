"""Draws a result folder's mesh into one PNG: python -m benchmarks.render_mesh RESULT_DIR PICTURE.png

The columns are three of the mesh's own cameras and two views from outside. The top row shows colour. The bottom row
shows bare shape, with the backs of faces in amber.
"""

import argparse
from pathlib import Path

import numpy as np
import PIL.Image
import trimesh

from app.formats.mission.result_files import MESH_FILE, POSES_FILE, read_mesh, read_poses
from app.geometry.arrays import Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose, camera_yaw_rad, level_camera
from app.missions.report.painter import Painter

_SIDE_PX = 400


def draw(painter: Painter, camera: Camera, mission_from_camera: Pose) -> Image:
    """The mesh in colour, and below that bare."""
    directions = camera.rays(np.dstack(np.meshgrid(np.arange(camera.width), np.arange(camera.height))))
    directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
    hits = painter.cast(mission_from_camera.translation, directions @ mission_from_camera.rotation.T)
    return np.vstack([painter.coloured(hits), painter.bare(hits)])


def viewpoints(mesh: trimesh.Trimesh, own: list[Pose]) -> list[tuple[Camera, Pose]]:
    low, high = np.percentile(mesh.vertices, [2, 98], axis=0)
    centre, radius = (low + high) / 2, float(np.linalg.norm(high - low)) / 2
    poses = [own[int(len(own) * share)] for share in (0.15, 0.5, 0.85)]
    for turn_rad, tilt_rad in ((0.6, 0.4), (-2.2, 0.9)):
        facing = level_camera(centre, camera_yaw_rad(poses[1]) + turn_rad, tilt_rad).rotation
        poses.append(Pose(facing, centre - 3 * radius * facing[:, 2]))
    zooms = [max(0.8, 0.55 * float(np.linalg.norm(pose.translation - centre)) / radius) for pose in poses]
    return [
        (Camera.centred(_SIDE_PX, _SIDE_PX, zoom * _SIDE_PX), pose) for zoom, pose in zip(zooms, poses, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("result_dir", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    painter = Painter(*read_mesh(options.result_dir / MESH_FILE))
    own = list(read_poses(options.result_dir / POSES_FILE).values())
    columns = [draw(painter, camera, pose) for camera, pose in viewpoints(painter.mesh, own)]
    PIL.Image.fromarray(np.hstack(columns)).save(options.picture)


if __name__ == "__main__":
    main()
