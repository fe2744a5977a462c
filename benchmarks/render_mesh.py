"""Draws a result folder's mesh into one PNG: python -m benchmarks.render_mesh RESULT_DIR PICTURE.png

The columns are three of the mesh's own cameras and two views from outside. The top row shows colour. The bottom row
shows bare shape, with the backs of faces in blue.
"""

import argparse
from pathlib import Path

import numpy as np
import PIL.Image
import trimesh

from app.formats.exports import GLTF_FROM_MISSION, MESH_FILE, POSES_FILE, read_poses
from app.geometry.arrays import Floats, Image, Ints
from app.geometry.camera import Camera
from app.geometry.pose import Pose, camera_yaw_rad, level_camera
from app.mapping.rays import ray_caster, rays

_SIDE_PX = 400
_BACKGROUND = (40, 0, 60)


class Painter:
    def __init__(self, mesh_file: Path) -> None:
        self.mesh = next(iter(trimesh.load_scene(mesh_file, process=False).geometry.values()))
        self.mesh.vertices = self.mesh.vertices @ GLTF_FROM_MISSION
        self._caster = ray_caster(self.mesh)

    def draw(self, camera: Camera, mission_from_camera: Pose) -> tuple[Image, Image]:
        """The mesh in colour, and bare."""
        pixels = np.dstack(np.meshgrid(np.arange(camera.width), np.arange(camera.height)))
        directions = camera.rays(pixels.astype(float)) @ mission_from_camera.rotation.T
        hits = self._caster.cast_rays(rays(mission_from_camera.translation, directions))
        hit = np.isfinite(hits["t_hit"].numpy())
        corners = self.mesh.faces[hits["primitive_ids"].numpy()[hit]]
        later = hits["primitive_uvs"].numpy()[hit]
        shares = np.column_stack([1 - later.sum(axis=1), later])[..., None]
        facing = -np.sum(hits["primitive_normals"].numpy()[hit] * trimesh.util.unitize(directions[hit]), axis=1)
        coloured, bare = np.full((2, *hit.shape, 3), _BACKGROUND, np.uint8)
        coloured[hit] = self._colours(corners, shares)
        bare[hit] = np.where(facing[:, None] > 0, (235, 235, 225), (90, 130, 255)) * (
            0.15 + 0.85 * abs(facing[:, None])
        )
        return coloured, bare

    def _colours(self, corners: Ints, shares: Floats) -> Floats | Image:
        visual = self.mesh.visual
        if visual.material.baseColorTexture is None:
            linear = np.sum(visual.vertex_attributes["color"][corners, :3] * shares, axis=1)
            return 255 * np.clip(linear, 0, 1) ** (1 / 2.2)
        uv = np.sum(visual.uv[corners] * shares, axis=1)
        return trimesh.visual.color.uv_to_color(uv, visual.material.baseColorTexture)[:, :3]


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
    painter = Painter(options.result_dir / MESH_FILE)
    own = list(read_poses(options.result_dir / POSES_FILE).values())
    columns = [np.vstack(painter.draw(camera, pose)) for camera, pose in viewpoints(painter.mesh, own)]
    PIL.Image.fromarray(np.hstack(columns)).save(options.picture)


if __name__ == "__main__":
    main()
