"""A user's GLB file: a target, or a place to fly through if it marks where the drone starts."""

import math
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh

from app.errors import BadInput
from app.geometry.arrays import Floats, Image
from app.sim.scenes.scene import FLOOR_M, Part, placed, triangles_of
from app.sim.scenes.shapes import make_part

_LARGEST_FILE_BYTES = 200_000_000
_SIZES_M = (0.1, 60.0)
_LARGEST_PICTURE_PX = 4096
_TAKEOFF_NODE = "takeoff"
_MISSION_FROM_GLTF = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]])


class Model(NamedTuple):
    parts: list[Part]  # A target stands on the origin. A place is in the mission frame.
    pictures: dict[str, Image]  # By the names of its materials.
    is_place: bool


def read_model(path: Path) -> Model:
    parts, pictures = [], {}
    meshes, takeoff = _load(path)
    for mesh in meshes:
        picture, uv, tint = _looks(mesh)
        material = f"model-{zlib.crc32(picture.tobytes())}"  # Meshes that share a picture are drawn together.
        pictures[material] = picture
        parts.append(make_part(material, mesh.triangles @ _MISSION_FROM_GLTF.T, uv, tint))
    points_m = triangles_of(parts).reshape(-1, 3)
    low_m, high_m = points_m.min(axis=0), points_m.max(axis=0)
    size_m = (high_m - low_m).max()
    if not _SIZES_M[0] <= size_m <= _SIZES_M[1]:
        raise BadInput(f"{path} is {size_m:.3g} m across. Export it in metres, {_SIZES_M[0]} to {_SIZES_M[1]:g} m.")
    if takeoff is None:
        x_m, y_m, _ = -(low_m + high_m) / 2
        return Model(placed(parts, x_m, y_m, z_m=-low_m[2]), pictures, is_place=False)
    ahead, (x_m, y_m, z_m) = _MISSION_FROM_GLTF @ takeoff[:3, 0], -_MISSION_FROM_GLTF @ takeoff[:3, 3]
    parts = placed(placed(parts, x_m, y_m, z_m=z_m + FLOOR_M), 0.0, 0.0, -math.atan2(ahead[1], ahead[0]))
    return Model(parts, pictures, is_place=True)


def _load(path: Path) -> tuple[list[trimesh.Trimesh], Floats | None]:
    """The meshes, and the transform of the node that marks the take-off point."""
    if path.stat().st_size > _LARGEST_FILE_BYTES:
        raise BadInput(f"{path} is over {_LARGEST_FILE_BYTES // 10**6} MB. Simplify the model.")
    try:
        model = trimesh.load_scene(path, file_type="glb", process=False)
        geometries = model.dump()
        marks = [model.graph[node][0] for node in model.graph.nodes if str(node).lower() == _TAKEOFF_NODE]
    except Exception as error:  # trimesh has no one type for a damaged file.
        raise BadInput(f"{path} cannot be read as a GLB ({error}). Export it again as binary glTF.") from error
    meshes = [mesh for mesh in geometries if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces)]
    if not meshes:
        raise BadInput(f"{path} holds no triangles. Export a mesh, without Draco compression.")
    return meshes, marks[0] if marks else None


def _looks(mesh: trimesh.Trimesh) -> tuple[Image, Floats, Floats]:
    """The picture, and each corner's place in it and tint."""
    blank, nowhere = np.full((1, 1, 3), 255, np.uint8), np.zeros((len(mesh.faces), 3, 2))
    visual = mesh.visual
    if isinstance(visual, trimesh.visual.ColorVisuals):
        return blank, nowhere, _tint(visual.vertex_colors)[mesh.faces]
    assert isinstance(visual, trimesh.visual.TextureVisuals)
    factor, picture = visual.material.baseColorFactor, visual.material.baseColorTexture
    tint = np.ones(3) if factor is None else _tint(factor)
    if "color" in visual.vertex_attributes:
        tint = tint * _tint(visual.vertex_attributes["color"])[mesh.faces]
    if picture is None or visual.uv is None:
        return blank, nowhere, tint
    picture = picture.convert("RGB")
    picture.thumbnail((_LARGEST_PICTURE_PX, _LARGEST_PICTURE_PX))
    return np.asarray(picture), visual.uv[mesh.faces], tint


def _tint(colours: np.ndarray) -> Floats:
    """glTF's colours are linear; the renderer's have the display's gamma."""
    return trimesh.visual.color.to_float(colours)[..., :3] ** (1 / 2.2)
