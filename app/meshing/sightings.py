"""How well each picture shows each triangle, and which one it should be painted from."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import trimesh
from scipy.sparse import coo_array, csr_array

from app.geometry.arrays import Floats, Ints, Mask
from app.mapping.rays import ray_caster, rays
from app.mapping.views import View

BLACK_LEVEL = 8  # Added before taking a logarithm, so that noise in the shadows counts for little.
_HIDDEN_QUALITY = 1e-4  # A hidden triangle still beats one that is out of the picture.
_OWN_SURFACE_PX = 3.0  # Whatever lies this near to a triangle does not hide it.
_MIN_FACING = 0.25  # A cosine. What was only ever seen edge-on is a curtain drawn across a gap.
_BORDER_SHARE = 0.1
_EXPOSURE_DAMPING = 0.06  # Without it, glare on one side of every picture adds up along a row of them.
_ODD_COLOUR = 0.35  # In the logarithm. A view that is off by this much probably shows sky or a passer-by.
_SPREAD_ROUNDS = 20
_MIN_SCORE = 0.02  # Of the best view's. A neighbour's choice never overrides a view that is this much better.


@dataclass(frozen=True, eq=False)
class Sighting:
    """The triangles that lie inside one picture."""

    faces: Ints
    pixels: Floats
    clear: Mask  # Facing the camera well, and not hidden.
    quality: Floats
    log_colours: Floats


def sight(mesh: trimesh.Trimesh, views: Sequence[View]) -> list[Sighting]:
    caster = ray_caster(mesh)
    centres = np.asarray(mesh.triangles_center)
    normals = np.asarray(mesh.vertex_normals)[mesh.faces].mean(axis=1)
    sightings = []
    for view in views:
        faces, pixels, depths = _faces_inside(mesh, view)
        to_camera = view.mission_from_camera.translation - centres[faces]
        facing = np.sum(normals[faces] * to_camera, axis=1) / np.linalg.norm(to_camera, axis=1)
        clear = facing > _MIN_FACING
        hits = caster.test_occlusions(
            rays(centres[faces[clear]], to_camera[clear]), tnear=_OWN_SURFACE_PX / view.camera.fx, tfar=1.0
        )
        clear[clear] = ~hits.numpy()
        size = np.array([view.camera.width, view.camera.height])
        inset = np.minimum(pixels + 1, size - pixels).min(axis=1) / (_BORDER_SHARE * size.min())
        quality = np.where(clear, facing**2, 0) * np.minimum(inset, 1) + _HIDDEN_QUALITY * (facing + 1.5)
        across, down = pixels.round().astype(int).T
        log_colours = np.log(cv2.blur(view.image, (3, 3))[down, across] + np.float32(BLACK_LEVEL))
        quality *= (view.camera.fx / depths) ** 2
        sightings.append(Sighting(faces, pixels.astype(np.float32), clear, quality.astype(np.float32), log_colours))
    return sightings


def colour_errors(sightings: Sequence[Sighting], face_count: int) -> tuple[Floats, list[Floats]]:
    """Each view's log exposure, and what then remains between its colours and those that all views agree on."""
    faces = np.concatenate([sighting.faces[sighting.clear] for sighting in sightings])
    views = np.repeat(np.arange(len(sightings)), [np.count_nonzero(sighting.clear) for sighting in sightings])
    seen = np.vstack([sighting.log_colours[sighting.clear] for sighting in sightings])
    weights = np.sqrt(np.concatenate([sighting.quality[sighting.clear] for sighting in sightings]))
    table = coo_array((weights, (faces, views)), shape=(face_count, len(sightings))).tocsr().astype(float)
    face_share = 1 / np.maximum(table.sum(axis=1), 1e-30)[:, None]
    face_means, view_sums = (
        np.column_stack([np.bincount(owners, channel * weights, count) for channel in seen.T])
        for owners, count in ((faces, face_count), (views, len(sightings)))
    )
    face_means *= face_share
    # Least squares for seen = colour + exposure, with the colours eliminated.
    normal = np.diag(table.sum(axis=0) * (1 + _EXPOSURE_DAMPING)) - (table.T @ (table * face_share)).toarray()
    exposures = np.linalg.lstsq(normal, view_sums - table.T @ face_means, rcond=1e-5)[0]
    colours = (face_means - table @ exposures * face_share).astype(np.float32)
    return exposures, [
        (sighting.log_colours - np.float32(exposure) - colours[sighting.faces]) * sighting.clear[:, None]
        for sighting, exposure in zip(sightings, exposures, strict=True)
    ]


def choose_views(mesh: trimesh.Trimesh, sightings: Sequence[Sighting], errors: Sequence[Floats]) -> Ints:
    """A view for each face, in large patches; -1 for a face that lies in no picture."""
    scores = np.zeros((len(mesh.faces), len(sightings)), np.float32)
    for view, (sighting, error) in enumerate(zip(sightings, errors, strict=True)):
        scores[sighting.faces, view] = sighting.quality / (1 + np.sum(error**2, axis=1) / _ODD_COLOUR**2) ** 2
    best = scores.max(axis=1, keepdims=True)
    scores /= np.maximum(best, 1e-30)
    allowed = scores > _MIN_SCORE
    # Faces are averaged by way of their vertices.
    corners = csr_array(mesh.faces_sparse, dtype=np.float32)
    to_vertices = csr_array(corners / np.maximum(corners.sum(axis=1), 1)[:, None], dtype=np.float32)
    to_faces = csr_array(corners.T / 3, dtype=np.float32)
    between_vertices, spread = to_vertices @ to_faces, to_vertices @ scores
    for _ in range(_SPREAD_ROUNDS):
        spread = between_vertices @ spread
    return np.where(best[:, 0] > 0, np.argmax(to_faces @ spread * allowed, axis=1), -1)


def _faces_inside(mesh: trimesh.Trimesh, view: View) -> tuple[Ints, Floats, Floats]:
    """Those wholly in the picture, with the pixel and the depth of their centres."""
    points = view.mission_from_camera.inverse().apply(np.asarray(mesh.vertices))
    inside = points[:, 2] > 0
    inside[inside] = view.camera.contains(view.camera.project(points[inside]))
    first, second, third = np.asarray(mesh.faces).T
    faces = np.flatnonzero(inside[first] & inside[second] & inside[third])
    centres = (points[first[faces]] + points[second[faces]] + points[third[faces]]) / 3
    return faces, view.camera.project(centres), centres[:, 2]
