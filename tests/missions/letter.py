"""A result folder whose model is an upright letter F, red above and blue below."""

import numpy as np
import PIL.Image
import trimesh

from app.formats.mission.result_files import write_cloud, write_mesh
from app.formats.report.report_file import Report

RED, BLUE = (220, 30, 20), (20, 30, 220)
# Each is a low and a high corner. The F is 3 m tall, reads from -y, and has a nose towards its reader.
BARS_M = [((0, 0, 0), (0.4, 0.4, 3)), ((0.5, 0, 2.6), (2, 0.4, 3)), ((0.5, -0.5, 1.6), (1.3, 0.4, 2))]


def letter():
    return trimesh.util.concatenate([trimesh.creation.box(bounds=corners) for corners in BARS_M])


def colours_of(points_m):
    return np.where(points_m[:, 2:] > 1.5, RED, BLUE).astype(np.uint8)


def painted(mesh, textured):
    if not textured:
        return trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_colors=colours_of(mesh.vertices), process=False)
    vertices_m = mesh.triangles.reshape(-1, 3)  # Split, as a texture's seams split them.
    atlas = PIL.Image.fromarray(np.repeat(np.uint8([[RED] * 64, [BLUE] * 64]), 32, axis=0))
    uv = np.where(vertices_m[:, 2:] > 1.5, (0.3, 0.9), (0.6, 0.1))
    visual = trimesh.visual.TextureVisuals(uv, image=atlas)
    return trimesh.Trimesh(vertices_m, np.arange(len(vertices_m)).reshape(-1, 3), visual=visual, process=False)


def write_result(folder, *, textured=True, closed=False, cloud_m=None, **facts):
    """When it is `closed`, the faces that look down are the filled ones."""
    folder.mkdir(parents=True, exist_ok=True)
    whole = letter()
    down = whole.face_normals[:, 2] < -0.5
    surface, filled = whole.submesh([~down, down], repair=False) if closed else (whole, None)
    write_mesh(folder / "mesh.glb", painted(surface, textured), filled)
    cloud_m = whole.vertices if cloud_m is None else cloud_m
    write_cloud(folder / "cloud.ply", cloud_m, colours_of(cloud_m))
    Report(**{"status": "complete", "scale_source": "range", **facts}).save(folder)
    return folder
