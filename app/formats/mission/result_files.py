"""The result files: mesh.glb, cloud.ply and poses.txt. Everything comes in, and is read back, in the mission frame."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from trimesh.visual import ColorVisuals, TextureVisuals
from trimesh.visual.material import PBRMaterial

from app.errors import BadInput
from app.formats.atomic import write_atomically
from app.formats.report.report_file import Report
from app.geometry.arrays import Floats, Image
from app.geometry.pose import Pose
from app.messages import vector3

MESH_FILE = "mesh.glb"
CLOUD_FILE = "cloud.ply"
POSES_FILE = "poses.txt"
GLTF_FROM_MISSION = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0]])
SURFACE, FILLED = "surface", "filled"  # The names of a mesh's nodes and materials.
FILLED_RGB = (170, 180, 205)
_TEXTURE_JPEG_QUALITY = 92


def write_mesh(path: Path, mesh: trimesh.Trimesh, filled: trimesh.Trimesh | None = None, note: str = "") -> None:
    """Takes sRGB vertex colours, or a `TextureVisuals` with one picture. Normals set on `mesh` are kept."""
    surface, material = _in_gltf_axes(mesh), _matt(SURFACE)
    if isinstance(mesh.visual, TextureVisuals):
        material.baseColorTexture = _as_jpeg(texture_of(mesh.visual))
        surface.visual = TextureVisuals(uv=mesh.visual.uv, material=material)
    else:
        surface.visual = TextureVisuals(material=material)
        # Linear colours band in the 8 bits that trimesh gives them, so they go as an attribute of floats.
        surface.vertex_attributes["_LINEAR"] = _linear(mesh.visual.vertex_colors[:, :3])  # type: ignore[union-attr]
    parts: dict[str, Any] = {SURFACE: surface}
    if filled is not None and len(filled.faces):
        parts[FILLED] = _in_gltf_axes(filled)
        parts[FILLED].visual = TextureVisuals(material=_matt(FILLED, _linear(np.array(FILLED_RGB, np.uint8))))
    glb = trimesh.exchange.gltf.export_glb(
        trimesh.Scene(parts), include_normals=True, tree_postprocessor=partial(_finish_tree, note=note)
    )
    write_atomically(path, glb)


def read_mesh(path: Path) -> tuple[trimesh.Trimesh, trimesh.Trimesh | None]:
    """The measured surface and the filled faces, as `write_mesh` took them."""
    try:
        parts = trimesh.load_scene(path, process=False).geometry
        surface, filled = parts[SURFACE], parts.get(FILLED)
        if texture_of(surface.visual) is None:
            surface.visual = ColorVisuals(vertex_colors=_srgb(surface.visual.vertex_attributes["color"]))
    except Exception as error:  # trimesh has no one type for a damaged file.
        raise _not_ours(path) from error
    for part in parts.values():
        part.vertices = part.vertices @ GLTF_FROM_MISSION
    return surface, filled


def with_mesh(report: Report, surface: trimesh.Trimesh, filled: trimesh.Trimesh | None) -> Report:
    """The report with this mesh's size and counts."""
    return replace(
        report,
        triangles=len(surface.faces) + (0 if filled is None else len(filled.faces)),
        size_m=vector3(surface.extents),
        filled_share=None if filled is None else float(filled.area / (filled.area + surface.area)),
    )


def texture_of(visual: Any) -> Any:
    """The Pillow picture of a `TextureVisuals`, or None."""
    return visual.material.baseColorTexture if isinstance(visual.material, PBRMaterial) else visual.material.image


def _not_ours(path: Path) -> BadInput:
    return BadInput(f"{path} is damaged, or another program has changed it. Delete it and run the job again.")


def _in_gltf_axes(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    normals = _unit_normals(mesh) @ GLTF_FROM_MISSION.T
    return trimesh.Trimesh(mesh.vertices @ GLTF_FROM_MISSION.T, mesh.faces, vertex_normals=normals, process=False)


def _matt(name: str, linear_rgb: Floats | None = None) -> PBRMaterial:
    """glTF's default material is a metal, which shows dark. An open mesh is also seen from behind."""
    return PBRMaterial(name=name, baseColorFactor=linear_rgb, metallicFactor=0.0, roughnessFactor=1.0, doubleSided=True)


def _unit_normals(mesh: trimesh.Trimesh) -> Floats:
    """glTF forbids the zero normal that a vertex of only flat triangles gets."""
    normals = np.array(mesh.vertex_normals)
    normals[np.linalg.norm(normals, axis=1) < 0.5] = (0.0, 0.0, 1.0)
    return normals


def _as_jpeg(texture: Any) -> Any:
    picture = texture.convert("RGB")
    picture.format, picture.encoderinfo = "JPEG", {"quality": _TEXTURE_JPEG_QUALITY}
    return picture


def _linear(srgb: Image) -> Floats:
    share = srgb / 255
    return np.where(share <= 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4).astype(np.float32)


def _srgb(linear: Floats) -> Image:
    share = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.round(255 * share).astype(np.uint8)


def _finish_tree(gltf: dict[str, Any], note: str) -> None:
    gltf["asset"]["extras"] = {"note": note}
    attributes = gltf["meshes"][0]["primitives"][0]["attributes"]
    if "_LINEAR" in attributes:
        attributes["COLOR_0"] = attributes.pop("_LINEAR")


def write_cloud(path: Path, points: Floats, colours: Image) -> None:
    """N x 3 points with N x 3 sRGB bytes, as binary PLY."""
    write_atomically(path, trimesh.exchange.ply.export_ply(trimesh.PointCloud(points, colors=colours)))


def read_cloud(path: Path) -> tuple[Floats, Image]:
    try:
        cloud: Any = trimesh.load(path, process=False)
        return np.asarray(cloud.vertices), np.asarray(cloud.colors)[:, :3]
    except Exception as error:  # As in `read_mesh`.
        raise _not_ours(path) from error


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
