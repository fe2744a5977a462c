"""From an oriented cloud to a light mesh of what was seen, and if asked of what closes it."""

import math
from collections.abc import Mapping

import numpy as np
import open3d as o3d
import shapely
import trimesh
from scipy.spatial import KDTree
from trimesh.geometry import faces_to_edges

from app.geometry.arrays import Mask
from app.mapping.views import DepthMap
from app.meshing.closing import sealed
from app.meshing.cloud import Cloud
from app.meshing.pieces import not_floating, vertex_pieces, with_faces
from app.meshing.poisson import Solver
from app.meshing.sightings import sight
from app.messages import Keyframe

_POINTS, _MOST_POINTS = 240_000, 960_000
_POINTS_PER_MAP = 2_400  # A long walk has more surface to describe.
_TRIANGLES_PER_POINT = 0.5
_CELL_SPACINGS = 1.5
_SUPPORT_CELLS = 1.2  # A vertex further than this from every point was not measured.
_SUPPORT_PIXELS = 1.5
_HOLE_SUPPORTS = 5.0  # A hole stays filled if all of it is this near to its rim,
_HOLE_SHARE = 0.03  # or as near as this share of a picture's side, so that finer depth opens no more holes.
_CREVICE_CELLS = 3.0  # An unseen patch that lies this near to seen faces is a crevice or a ridge, and stays.
_CLOSING_CELLS = 4.0  # How far beyond the cloud a closed surface may reach.


def build_surface(
    cloud: Cloud, maps: Mapping[Keyframe, DepthMap], solve: Solver, closed: bool
) -> tuple[trimesh.Trimesh, Mask]:
    """A mesh that faces the cameras, and which of its faces were measured: perhaps none. If `closed`, watertight."""
    budget = int(np.clip(_POINTS_PER_MAP * len(maps), _POINTS, _MOST_POINTS))
    cloud = cloud.at_most(budget)
    cell = cloud.spacing * _CELL_SPACINGS
    solved = solve(cloud.where(np.linalg.norm(cloud.normals, axis=1) > 0.5), cell)
    side_px = math.sqrt(next(iter(maps.values())).depth.size)
    supported = not_floating(solved, _supported(solved, cloud, cell, side_px))
    if not supported.any():
        return solved, supported
    wanted = supported | _within(solved, cloud, _CLOSING_CELLS * cell) if closed else supported
    triangles = min(_TRIANGLES_PER_POINT * budget / supported.sum(), 0.5) * wanted.sum()
    mesh = _decimated(with_faces(solved, wanted), round(triangles))
    measured = np.ones(len(mesh.faces), dtype=bool)
    if closed:
        measured = supported[wanted][KDTree(solved.triangles_center[wanted]).query(mesh.triangles_center)[1]]
    measured[measured] = _seen(with_faces(mesh, measured), maps, cell)
    measured = not_floating(mesh, measured)
    return sealed(mesh, measured, cell) if closed and measured.any() else (mesh, measured)


def _supported(solved: trimesh.Trimesh, cloud: Cloud, cell: float, side_px: float) -> Mask:
    """Poisson closes every opening. Only small holes keep their filling; domes and skirts go whole."""
    supports = np.maximum(_SUPPORT_CELLS * cell, _SUPPORT_PIXELS * cloud.pixel_widths)
    holes = np.maximum(_HOLE_SUPPORTS * supports, _HOLE_SHARE * side_px * np.median(cloud.pixel_widths))
    distances, nearest = KDTree(cloud.points, balanced_tree=False).query(
        np.nan_to_num(solved.vertices), distance_upper_bound=holes.max(), workers=-1
    )
    invented = distances > np.append(supports, 0)[nearest]
    edges = faces_to_edges(solved.faces)
    patches = vertex_pieces(edges[invented[edges].all(axis=1)], len(invented))
    dropped = invented & np.isin(patches, patches[distances > np.append(holes, 0)[nearest]])
    return ~dropped[solved.faces].any(axis=1)


def _within(solved: trimesh.Trimesh, cloud: Cloud, margin: float) -> Mask:
    """The faces inside the upright prism that holds the cloud. Beyond it Poisson runs on to the ends of its grid."""
    outline = shapely.LineString(cloud.points[:, :2]).convex_hull.buffer(margin)
    heights, vertices = cloud.points[:, 2], np.asarray(solved.vertices)
    inside = (vertices[:, 2] > heights.min() - margin) & (vertices[:, 2] < heights.max() + margin)
    return (inside & shapely.contains_xy(outline, vertices[:, :2]))[solved.faces].all(axis=1)


def _seen(mesh: trimesh.Trimesh, maps: Mapping[Keyframe, DepthMap], cell: float) -> Mask:
    """False for the folds and curtains that lie near measured points but that no camera faced."""
    unseen, pictured = np.ones(len(mesh.faces), dtype=bool), np.zeros(len(mesh.faces), dtype=bool)
    for sighting in sight(mesh, maps):
        unseen[sighting.faces[sighting.clear]] = False
        pictured[sighting.faces] = True
    patches = vertex_pieces(faces_to_edges(mesh.faces[unseen]), len(mesh.vertices))[mesh.faces[:, 0]]
    centres = np.asarray(mesh.triangles_center)
    gaps = KDTree(centres[~unseen]).query(centres[unseen], distance_upper_bound=_CREVICE_CELLS * cell)[0]
    return pictured & ~(unseen & np.isin(patches, patches[unseen][np.isinf(gaps)]))


def _decimated(mesh: trimesh.Trimesh, triangles: int) -> trimesh.Trimesh:
    # Open3D's thresholds are absolute, so it works on edges of about unit length.
    unit = float(np.sqrt(mesh.area / len(mesh.faces)))
    full = o3d.geometry.TriangleMesh(
        o3d.utility.Vector3dVector(np.array(mesh.vertices) / unit), o3d.utility.Vector3iVector(np.array(mesh.faces))
    )
    light = full.simplify_quadric_decimation(triangles)
    light = trimesh.Trimesh(np.asarray(light.vertices) * unit, np.asarray(light.triangles), process=False)
    return with_faces(light, light.area_faces > 0)
