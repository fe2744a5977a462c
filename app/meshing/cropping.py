"""Cuts a mesh or a cloud to an upright box."""

import math
from typing import Any

import numpy as np
import trimesh
from trimesh.visual import ColorVisuals, TextureVisuals

from app.formats.mission.edits import Crop
from app.formats.mission.result_files import texture_of
from app.geometry.arrays import Floats, Mask
from app.geometry.pose import Pose
from app.meshing.blanking import only_under


def inside(points: Floats, crop: Crop) -> Mask:
    in_box = points @ _axes(crop).T
    return np.all((in_box >= crop.low) & (in_box <= crop.high), axis=1)


def cropped(mesh: trimesh.Trimesh, crop: Crop) -> trimesh.Trimesh | None:
    """Faces are cut at the box, with their texture or colours. None if nothing is left."""
    visual: Any = mesh.visual
    is_textured = getattr(visual, "uv", None) is not None
    if isinstance(visual, ColorVisuals):
        carried = visual.vertex_colors[:, :3].astype(float)
    else:
        carried = visual.uv if is_textured else np.zeros((len(mesh.vertices), 2))
    vertices, faces, axes = np.asarray(mesh.vertices), np.asarray(mesh.faces), _axes(crop)
    for corner, normals in ((crop.low, axes), (crop.high, -axes)):
        for normal in normals:
            # What trimesh calls `uv` is any values that it should carry to the new corners.
            vertices, faces, carried = trimesh.intersections.slice_faces_plane(
                vertices, faces, normal, np.array(corner) @ axes, uv=carried
            )
            if not len(faces):
                return None
    if isinstance(visual, ColorVisuals):
        return trimesh.Trimesh(vertices, faces, vertex_colors=carried.round().astype(np.uint8), process=False)
    if is_textured:
        kept = TextureVisuals(uv=carried, image=only_under(carried[faces], texture_of(visual)))
    else:
        kept = TextureVisuals(material=visual.material)
    return trimesh.Trimesh(vertices, faces, visual=kept, process=False)


def _axes(crop: Crop) -> Floats:
    """The box's own x, y and z, as rows."""
    return Pose.from_turn((0.0, 0.0, math.radians(crop.yaw_deg)), np.zeros(3)).rotation.T
