"""Makes a mesh watertight: every edge then lies between exactly two faces."""

import numpy as np
import trimesh
from trimesh.geometry import faces_to_edges

from app.geometry.arrays import Floats, Ints, Mask
from app.meshing.pieces import vertex_pieces


def sealed(mesh: trimesh.Trimesh, measured: Mask, thickness: float) -> tuple[trimesh.Trimesh, Mask]:
    """The pieces that hold measured faces, each on a plinth and with its holes capped; and which faces are measured."""
    # Files hold single precision, and their readers take vertices in one place for one vertex.
    unique, renumbered = np.unique(np.asarray(mesh.vertices, np.float32), axis=0, return_inverse=True)
    vertices, faces = unique.astype(float), renumbered.ravel()[mesh.faces]
    sound = _manifold(faces, len(vertices))
    pieces = vertex_pieces(faces_to_edges(faces[sound]), len(vertices))
    kept = sound & np.isin(pieces[faces[:, 0]], pieces[faces[sound & measured, 0]])
    faces, measured = faces[kept], measured[kept]
    rims = _rims(faces, len(vertices))
    loops = vertex_pieces(rims, len(vertices))[rims[:, 0]]
    added, standing = [], set()
    for loop in np.argsort(-np.bincount(loops), kind="stable")[: len(np.unique(loops))]:
        rim = rims[loops == loop]
        piece = pieces[rim[0, 0]]
        if piece not in standing:
            standing.add(piece)
            vertices, sides, rim = _plinth(vertices, rim, unique[pieces == piece], thickness)
            added.append(sides)
        added.append(np.column_stack([rim[:, ::-1], np.full(len(rim), len(vertices))]))
        vertices = np.vstack([vertices, vertices[rim[:, 0]].mean(axis=0)])
    faces = np.vstack([faces, *added])
    return trimesh.Trimesh(vertices, faces, process=False), np.pad(measured, (0, len(faces) - len(measured)))


def _manifold(faces: Ints, vertex_count: int) -> Mask:
    """The faces that remain when no edge is used twice in one direction, and no two holes touch."""
    sound = np.all(faces != np.roll(faces, 1, axis=1), axis=1)
    _, edges, uses = np.unique(
        faces_to_edges(faces[sound]) @ (vertex_count, 1), return_inverse=True, return_counts=True
    )
    sound[sound] = np.all(uses[edges].reshape(-1, 3) == 1, axis=1)
    while (pinched := np.bincount(_rims(faces[sound], vertex_count)[:, 0], minlength=vertex_count) > 1).any():
        sound &= ~pinched[faces].any(axis=1)
    return sound


def _rims(faces: Ints, vertex_count: int) -> Ints:
    """The edges that have a face on one side only, in that face's direction."""
    edges = faces_to_edges(faces)
    return edges[~np.isin(edges @ (1, vertex_count), edges @ (vertex_count, 1), assume_unique=True)]


def _plinth(vertices: Floats, rim: Ints, piece: Floats, thickness: float) -> tuple[Floats, Ints, Ints]:
    """Draws a piece's outer rim back to a plane behind all of it. Gives all vertices, the sides, and the new rim."""
    starts, ends = vertices[rim[:, 0]], vertices[rim[:, 1]]
    front = trimesh.util.unitize(np.cross(starts - starts[0], ends - starts[0]).sum(axis=0))
    base = starts - np.outer(starts @ front - (piece @ front).min() + thickness, front)
    copies = np.zeros(len(vertices), int)
    copies[rim[:, 0]] = len(vertices) + np.arange(len(rim))
    (start, end), (start_below, end_below) = rim.T, copies[rim].T
    sides = np.vstack([np.column_stack([end, start, start_below]), np.column_stack([end, start_below, end_below])])
    return np.vstack([vertices, base]), sides, copies[rim]
