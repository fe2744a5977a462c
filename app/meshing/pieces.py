"""Parts of a mesh."""

import numpy as np
import trimesh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from app.geometry.arrays import Ints, Mask

_MIN_PIECE_SHARE = 0.005  # Of the largest piece's triangles.
_MIN_PIECE_TRIANGLES = 100


def with_faces(mesh: trimesh.Trimesh, kept: Mask) -> trimesh.Trimesh:
    used, faces = np.unique(mesh.faces[kept], return_inverse=True)
    colours = mesh.visual.vertex_colors[used] if mesh.visual.kind == "vertex" else None  # type: ignore[union-attr]
    return trimesh.Trimesh(mesh.vertices[used], faces.reshape(-1, 3), vertex_colors=colours, process=False)


def not_floating(mesh: trimesh.Trimesh, among: Mask) -> Mask:
    """Those of the faces `among` that join up with enough others of them."""
    pieces = vertex_pieces(trimesh.geometry.faces_to_edges(mesh.faces[among]), len(mesh.vertices))[mesh.faces[:, 0]]
    sizes = np.bincount(pieces, among, minlength=1)
    return among & (sizes[pieces] >= max(_MIN_PIECE_SHARE * sizes.max(), _MIN_PIECE_TRIANGLES))


def vertex_pieces(edges: Ints, vertex_count: int) -> Ints:
    """A number for each vertex, shared by those that the edges join."""
    graph = coo_array((np.ones(len(edges), bool), edges.T), shape=(vertex_count, vertex_count))
    return connected_components(graph, directed=False)[1]
