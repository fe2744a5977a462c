"""How well each picture shows each triangle, and which one it should be painted from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import trimesh
from scipy.sparse import coo_array, csr_array

from app.geometry.arrays import Floats, Ints, Mask
from app.mapping.rays import ray_caster, rays
from app.mapping.threads import on_all_cores
from app.mapping.views import DepthMap, View
from app.messages import Keyframe

BLACK_LEVEL = 8  # Added before taking a logarithm, so that noise in the shadows counts for little.
_HIDDEN_QUALITY = 1e-4  # A hidden triangle still beats one that is out of the picture.
_OWN_SURFACE_PX = 3.0  # Whatever lies this near to a triangle does not hide it.
_MIN_FACING = 0.25  # A cosine. What was only ever seen edge-on is a curtain drawn across a gap.
_BORDER_SHARE = 0.1
_REACH = 1.2  # Of the furthest depth that a view measured.
_UNMEASURED_QUALITY = 0.2  # A view with no depth for a triangle may show the sky there,
_COVERED_QUALITY, _COVERED_DEPTH = 0.01, 0.93  # and one with a nearer depth shows something that the mesh lacks.
_VIEWS_AT_ONCE = 16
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


def sight(mesh: trimesh.Trimesh, maps: Mapping[Keyframe, DepthMap]) -> Iterator[Sighting]:
    caster = ray_caster(mesh)
    vertices, corners = np.array(mesh.vertices), np.array(mesh.faces).T.copy()
    centres = np.array(mesh.triangles_center)
    normals = np.asarray(mesh.vertex_normals)[mesh.faces].mean(axis=1)

    def look(measured: DepthMap) -> Sighting:
        view, eye = measured.view, measured.view.mission_from_camera.translation
        faces = np.flatnonzero(_in_picture(vertices, view, _REACH * measured.depth.max())[corners].all(axis=0))
        local = view.mission_from_camera.inverse().apply(centres[faces])
        pixels, to_camera = view.camera.project(local).astype(np.float32), eye - centres[faces]
        facing = np.einsum("ij,ij->i", normals[faces], to_camera) / np.linalg.norm(to_camera, axis=1)
        clear = facing > _MIN_FACING
        sights = rays(centres[faces[clear]], to_camera[clear])
        clear[clear] = ~caster.test_occlusions(sights, tnear=_OWN_SURFACE_PX / view.camera.fx, tfar=1.0).numpy()
        quality = np.where(clear, facing**2, 0) * _trust(measured, pixels, local[:, 2])
        quality = (quality + _HIDDEN_QUALITY * (facing + 1.5)) * (view.camera.fx / local[:, 2]) ** 2
        across, down = pixels.round().astype(int).T
        log_colours = np.log(cv2.blur(view.image, (3, 3))[down, across] + np.float32(BLACK_LEVEL))
        return Sighting(faces.astype(np.int32), pixels, clear, quality.astype(np.float32), log_colours)

    return on_all_cores(look, maps.values())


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
    """A view for each face, in large patches. Every face must lie in some picture."""
    merits = [
        sighting.quality / (1 + np.sum(error**2, axis=1) / _ODD_COLOUR**2) ** 2
        for sighting, error in zip(sightings, errors, strict=True)
    ]
    best = np.zeros(len(mesh.faces), np.float32)
    for sighting, merit in zip(sightings, merits, strict=True):
        best[sighting.faces] = np.maximum(best[sighting.faces], merit)
    # Faces are averaged by way of their vertices.
    corners = csr_array(mesh.faces_sparse, dtype=np.float32)
    to_vertices = csr_array(corners / np.maximum(corners.sum(axis=1), 1)[:, None], dtype=np.float32)
    to_faces = csr_array(corners.T / 3, dtype=np.float32)
    between_vertices = to_vertices @ to_faces

    def best_of_batch(first: int) -> tuple[Ints, Floats]:
        scores = np.zeros((len(best), _VIEWS_AT_ONCE), np.float32)
        for view in range(first, min(first + _VIEWS_AT_ONCE, len(sightings))):
            scores[sightings[view].faces, view - first] = merits[view] / best[sightings[view].faces]
        spread = to_vertices @ scores
        for _ in range(_SPREAD_ROUNDS):
            spread = between_vertices @ spread
        spread = to_faces @ spread * (scores > _MIN_SCORE)
        return first + spread.argmax(axis=1), spread.max(axis=1)

    chosen, highest = np.zeros(len(best), int), np.zeros_like(best)
    for views, scores in on_all_cores(best_of_batch, range(0, len(sightings), _VIEWS_AT_ONCE)):
        chosen, highest = np.where(scores > highest, views, chosen), np.maximum(scores, highest)
    return chosen


def _in_picture(points: Floats, view: View, reach: float) -> Mask:
    local = view.mission_from_camera.inverse().apply(points)
    inside = (local[:, 2] > 0) & (local[:, 2] < reach)
    inside[inside] = view.camera.contains(view.camera.project(local[inside]))
    return inside


def _trust(measured: DepthMap, pixels: Floats, depths: Floats) -> Floats:
    """From 0 to 1: less near the picture's border, and where the view's own depth does not bear a triangle out."""
    (across, down), (height, width) = pixels.T, measured.depth.shape
    inset = np.minimum(np.minimum(across + 1, width - across), np.minimum(down + 1, height - down))
    found = measured.depth[down.round().astype(int), across.round().astype(int)]
    borne_out = np.select([found == 0, found < _COVERED_DEPTH * depths], [_UNMEASURED_QUALITY, _COVERED_QUALITY], 1.0)
    return borne_out * np.minimum(inset / (_BORDER_SHARE * min(height, width)), 1)
