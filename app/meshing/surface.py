"""From an oriented cloud to a light mesh of what was seen, and of nothing else."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import open3d as o3d
import trimesh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from app.errors import MeshpilotError
from app.geometry.arrays import Ints, Mask
from app.mapping.views import View
from app.meshing.cloud import Cloud
from app.meshing.sightings import sight

_MAX_POINTS = 240_000
_CELL_SPACINGS = 1.5
_DEADLINE_S = 600.0
_SUPPORT_CELLS = 1.2  # A vertex further than this from every point was not measured.
_SUPPORT_PIXELS = 1.5
_HOLE_SUPPORTS = 5.0  # A hole stays filled if all of it is this near to its rim.
_CREVICE_CELLS = 3.0  # An unseen patch that lies this near to seen faces is a crevice or a ridge, and stays.
_MIN_PIECE_SHARE = 0.005  # Of the largest piece's triangles.
_MIN_PIECE_TRIANGLES = 100
_MAX_TRIANGLES = 120_000


class PoissonFailed(MeshpilotError):
    pass


def build_surface(cloud: Cloud, views: Sequence[View]) -> trimesh.Trimesh:
    """Faces the cameras. It may be empty."""
    cloud = cloud.at_most(_MAX_POINTS)
    cell = cloud.spacing * _CELL_SPACINGS
    closed = _poisson(cloud.where(np.linalg.norm(cloud.normals, axis=1) > 0.5), cell)
    mesh = without_floaters(_trimmed(closed, cloud, cell))
    return without_floaters(_seen_only(_decimated(mesh), views, cell)) if len(mesh.faces) else mesh


def without_floaters(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    pieces = _pieces(mesh.faces, len(mesh.vertices))[mesh.faces[:, 0]]
    sizes = np.bincount(pieces, minlength=1)
    return with_faces(mesh, sizes[pieces] >= max(_MIN_PIECE_SHARE * sizes.max(), _MIN_PIECE_TRIANGLES))


def with_faces(mesh: trimesh.Trimesh, kept: Mask) -> trimesh.Trimesh:
    used, faces = np.unique(mesh.faces[kept], return_inverse=True)
    colours = mesh.visual.vertex_colors[used] if mesh.visual.kind == "vertex" else None  # type: ignore[union-attr]
    return trimesh.Trimesh(mesh.vertices[used], faces.reshape(-1, 3), vertex_colors=colours, process=False)


def _poisson(cloud: Cloud, cell: float) -> trimesh.Trimesh:
    with tempfile.TemporaryDirectory(prefix="meshpilot-") as folder:
        cloud_file, mesh_file = Path(folder, "cloud.npz"), Path(folder, "mesh.npz")
        np.savez(cloud_file, points=cloud.points, normals=cloud.normals, cell=cell)
        command = [sys.executable, "-m", "app.meshing.poisson_worker", str(cloud_file), str(mesh_file)]
        try:
            subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, timeout=_DEADLINE_S, check=True)
            with np.load(mesh_file) as solved:
                return trimesh.Trimesh(solved["vertices"], solved["triangles"], process=False)
        except (subprocess.SubprocessError, FileNotFoundError) as error:
            raise PoissonFailed("The Poisson solver crashed or hung.") from error


def _trimmed(closed: trimesh.Trimesh, cloud: Cloud, cell: float) -> trimesh.Trimesh:
    """Poisson closes every opening. Only small holes keep their filling; domes and skirts go whole."""
    supports = np.maximum(_SUPPORT_CELLS * cell, _SUPPORT_PIXELS * cloud.pixel_widths)
    distances, nearest = KDTree(cloud.points).query(
        np.nan_to_num(closed.vertices), distance_upper_bound=_HOLE_SUPPORTS * supports.max()
    )
    gaps = distances / np.append(supports, 1.0)[nearest]
    invented = gaps > 1
    patches = _pieces(closed.faces, len(gaps), among=invented)
    dropped = invented & np.isin(patches, patches[gaps > _HOLE_SUPPORTS])
    return with_faces(closed, ~dropped[closed.faces].any(axis=1))


def _seen_only(mesh: trimesh.Trimesh, views: Sequence[View], cell: float) -> trimesh.Trimesh:
    """Drops the folds and curtains that lie near measured points but that no camera faced."""
    unseen = np.ones(len(mesh.faces), dtype=bool)
    for sighting in sight(mesh, views):
        unseen[sighting.faces[sighting.clear]] = False
    patches = _pieces(mesh.faces[unseen], len(mesh.vertices))[mesh.faces[:, 0]]
    centres = np.asarray(mesh.triangles_center)
    gaps = KDTree(centres[~unseen]).query(centres[unseen], distance_upper_bound=_CREVICE_CELLS * cell)[0]
    return with_faces(mesh, ~(unseen & np.isin(patches, patches[unseen][np.isinf(gaps)])))


def _pieces(faces: Ints, vertex_count: int, among: Mask | None = None) -> Ints:
    """A number for each vertex, shared by those that edges join."""
    edges = trimesh.geometry.faces_to_edges(faces)
    if among is not None:
        edges = edges[among[edges].all(axis=1)]
    graph = coo_array((np.ones(len(edges), bool), edges.T), shape=(vertex_count, vertex_count))
    return connected_components(graph, directed=False)[1]


def _decimated(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    # Open3D's thresholds are absolute, so it works on edges of about unit length.
    unit = float(np.sqrt(mesh.area / len(mesh.faces)))
    full = o3d.geometry.TriangleMesh(
        o3d.utility.Vector3dVector(np.array(mesh.vertices) / unit), o3d.utility.Vector3iVector(np.array(mesh.faces))
    )
    light = full.simplify_quadric_decimation(min(_MAX_TRIANGLES, len(mesh.faces) // 2))
    light = trimesh.Trimesh(np.asarray(light.vertices) * unit, np.asarray(light.triangles), process=False)
    return with_faces(light, light.area_faces > 0)
