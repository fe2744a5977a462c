"""The result files: mesh.glb, cloud.ply and poses.txt. Everything comes in, and is read back, in the mission frame."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from app.errors import BadInput
from app.formats.atomic import write_atomically
from app.geometry.arrays import Floats, Image
from app.geometry.pose import Pose

MESH_FILE = "mesh.glb"
CLOUD_FILE = "cloud.ply"
POSES_FILE = "poses.txt"
GLTF_FROM_MISSION = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0]])
_TEXTURE_JPEG_QUALITY = 92


def write_mesh(path: Path, mesh: trimesh.Trimesh) -> None:
    """Takes sRGB vertex colours, or a `TextureVisuals` with one picture. Normals set on `mesh` are kept."""
    stored = trimesh.Trimesh(
        mesh.vertices @ GLTF_FROM_MISSION.T,
        mesh.faces,
        vertex_normals=_unit_normals(mesh) @ GLTF_FROM_MISSION.T,
        process=False,
    )
    # glTF's default material is a metal, which shows dark. An open mesh is also seen from behind.
    material = PBRMaterial(name="surface", metallicFactor=0.0, roughnessFactor=1.0, doubleSided=True)
    if isinstance(mesh.visual, TextureVisuals):
        material.baseColorTexture = _as_jpeg(mesh.visual.material)
        stored.visual = TextureVisuals(uv=mesh.visual.uv, material=material)
    else:
        stored.visual = TextureVisuals(material=material)
        # Linear colours band in the 8 bits that trimesh gives them, so they go as an attribute of floats.
        stored.vertex_attributes["_LINEAR"] = _linear(mesh.visual.vertex_colors[:, :3])  # type: ignore[union-attr]
    glb = trimesh.exchange.gltf.export_glb(
        trimesh.Scene(stored), include_normals=True, tree_postprocessor=_name_colours
    )
    write_atomically(path, glb)


def _unit_normals(mesh: trimesh.Trimesh) -> Floats:
    """glTF forbids the zero normal that a vertex of only flat triangles gets."""
    normals = np.array(mesh.vertex_normals)
    normals[np.linalg.norm(normals, axis=1) < 0.5] = (0.0, 0.0, 1.0)
    return normals


def _as_jpeg(material: Any) -> Any:
    picture = (material.baseColorTexture if isinstance(material, PBRMaterial) else material.image).convert("RGB")
    picture.format, picture.encoderinfo = "JPEG", {"quality": _TEXTURE_JPEG_QUALITY}
    return picture


def _linear(srgb: Image) -> Floats:
    share = srgb / 255
    return np.where(share <= 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4).astype(np.float32)


def _name_colours(gltf: dict[str, Any]) -> None:
    attributes = gltf["meshes"][0]["primitives"][0]["attributes"]
    if "_LINEAR" in attributes:
        attributes["COLOR_0"] = attributes.pop("_LINEAR")


def write_cloud(path: Path, points: Floats, colours: Image) -> None:
    """N x 3 points with N x 3 sRGB bytes, as binary PLY."""
    write_atomically(path, trimesh.exchange.ply.export_ply(trimesh.PointCloud(points, colors=colours)))


def write_poses(path: Path, poses: Mapping[str, Pose]) -> None:
    """A line of `name tx ty tz qx qy qz qw` for each `mission_from_camera`."""
    lines = []
    for name, pose in poses.items():
        numbers = [*pose.translation, *Rotation.from_matrix(pose.rotation).as_quat(canonical=True)]
        lines.append(" ".join([name, *(f"{number:.8f}" for number in numbers)]) + "\n")
    write_atomically(path, "".join(lines).encode(errors="surrogateescape"))


def read_poses(path: Path) -> dict[str, Pose]:
    """The last seven fields of a line are the pose, so a name may hold spaces."""
    poses = {}
    for number, line in enumerate(path.read_text("utf-8-sig", "surrogateescape").split("\n"), start=1):
        if not line.strip():
            continue
        try:
            name, *fields = line.rsplit(maxsplit=7)
            numbers = np.asarray_chkfinite(fields, dtype=float).reshape(7)
            poses[name] = Pose(Rotation.from_quat(numbers[3:]).as_matrix(), numbers[:3])
        except ValueError as error:
            raise BadInput(f"Line {number} of {path} is not a pose. Write: name tx ty tz qx qy qz qw.") from error
    return poses
