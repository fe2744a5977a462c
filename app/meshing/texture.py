"""A texture atlas. Each chart is a patch of triangles, cut straight out of the picture that shows it best."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import PIL.Image
import trimesh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from trimesh.visual import TextureVisuals

from app.geometry.arrays import Floats, Image, Ints
from app.geometry.camera import Camera
from app.mapping.views import View, load_view, undistorted_camera
from app.meshing.sightings import BLACK_LEVEL, Sighting, choose_views, colour_errors, sight
from app.messages import Keyframe

_PICTURE_PIXELS = 3_000_000
_MAX_SIDE = 4096  # Every browser can draw this.
_PADDING = 2
_SHADING_CELLS = 40  # Across a picture, for the slow changes of brightness that differ between views.
_MAX_SHADING = 0.3


@dataclass(frozen=True, eq=False)
class _Charts:
    faces: Ints  # Of the vertices below, which are split along the charts' borders.
    mesh_vertices: Ints
    vertex_charts: Ints
    views: Ints  # One for each chart.


def textured(
    mesh: trimesh.Trimesh, views: Mapping[Keyframe, View], progress: Callable[[float], None]
) -> trimesh.Trimesh:
    """The views are small ones, to choose by. Triangles that lie in no picture are dropped."""
    keyframes, previews = list(views), list(views.values())
    sightings = sight(mesh, previews)
    exposures, errors = colour_errors(sightings, len(mesh.faces))
    face_views = choose_views(mesh, sightings, errors)
    charts = _cut(mesh.faces[face_views >= 0], face_views[face_views >= 0])
    vertices = np.asarray(mesh.vertices)[charts.mesh_vertices]
    pixels = _project(vertices, charts.views[charts.vertex_charts], keyframes)
    lows, highs = np.full((len(charts.views), 2), np.inf), np.full((len(charts.views), 2), -np.inf)
    np.minimum.at(lows, charts.vertex_charts, np.floor(pixels))
    np.maximum.at(highs, charts.vertex_charts, pixels)
    shrink, sizes, corners = _pack(highs - lows)
    width, height = (corners + sizes).max(axis=0)
    atlas = np.full((height, width, 3), 128, np.uint8)
    for view in np.unique(charts.views):
        progress(view / len(keyframes))
        picture = load_view(keyframes[view], _PICTURE_PIXELS).image
        picture = _levelled(picture, previews[view].camera, sightings[view], exposures[view], errors[view])
        for chart in np.flatnonzero(charts.views == view):
            (left, top), (across, down) = corners[chart], sizes[chart]
            atlas[top : top + down, left : left + across] = _cutting(picture, lows[chart], shrink, (across, down))
    texels = (pixels - lows[charts.vertex_charts]) * shrink + corners[charts.vertex_charts] + _PADDING + 0.5
    uv = np.column_stack([texels[:, 0] / width, 1 - texels[:, 1] / height])
    return trimesh.Trimesh(
        vertices,
        charts.faces,
        vertex_normals=mesh.vertex_normals[charts.mesh_vertices],
        visual=TextureVisuals(uv=uv, image=PIL.Image.fromarray(atlas)),
        process=False,
    )


def _cut(faces: Ints, face_views: Ints) -> _Charts:
    view_count = face_views.max() + 1
    pairs, corners = np.unique(faces * view_count + face_views[:, None], return_inverse=True)
    split_faces = corners.reshape(-1, 3)
    edges = trimesh.geometry.faces_to_edges(split_faces)
    graph = coo_array((np.ones(len(edges), bool), edges.T), shape=(len(pairs), len(pairs)))
    chart_count, vertex_charts = connected_components(graph, directed=False)
    views = np.empty(chart_count, int)
    views[vertex_charts] = pairs % view_count
    return _Charts(split_faces, pairs // view_count, vertex_charts, views)


def _project(vertices: Floats, vertex_views: Ints, keyframes: Sequence[Keyframe]) -> Floats:
    pixels = np.empty((len(vertices), 2))
    for view, keyframe in enumerate(keyframes):
        own = vertex_views == view
        camera = undistorted_camera(keyframe.camera, _PICTURE_PIXELS)
        pixels[own] = camera.project(keyframe.mission_from_camera.inverse().apply(vertices[own]))
    return pixels


def _pack(extents: Floats) -> tuple[float, Ints, Ints]:
    """Shelves the charts, shrinking them until they fit. Gives that factor, and each one's size and corner."""
    shrink = 1.0
    while True:
        sizes = np.ceil(extents * shrink).astype(int) + 2 * _PADDING + 1
        width = min(_MAX_SIDE, max(sizes[:, 0].max(), math.ceil(1.1 * math.sqrt(sizes.prod(axis=1).sum()))))
        corners = np.empty_like(sizes)
        left = top = bottom = 0
        for chart in np.argsort(-sizes[:, 1], kind="stable"):
            if left + sizes[chart, 0] > width:
                left, top = 0, bottom
            corners[chart] = left, top
            left, bottom = left + sizes[chart, 0], max(bottom, top + sizes[chart, 1])
        if (corners + sizes).max() <= _MAX_SIDE:
            return shrink, sizes, corners
        shrink *= 0.93


def _cutting(picture: Image, low: Floats, shrink: float, size: tuple[int, int]) -> Image:
    chart_from_picture = np.column_stack([np.eye(2) * shrink, _PADDING - low * shrink])
    return np.asarray(cv2.warpAffine(picture, chart_from_picture, size, borderMode=cv2.BORDER_REPLICATE), np.uint8)


def _levelled(picture: Image, preview: Camera, sighting: Sighting, exposure: Floats, errors: Floats) -> Image:
    """Takes out the exposure, and the vignetting and glare that the other views lack, so that seams do not show."""
    across, down = ((sighting.pixels + 0.5) / (preview.width, preview.height) * _SHADING_CELLS).astype(int).T
    weighted = np.column_stack([np.clip(errors, -_MAX_SHADING, _MAX_SHADING), sighting.clear])
    sums = np.zeros((_SHADING_CELLS, _SHADING_CELLS, 4))
    np.add.at(sums, (down, across), weighted)
    blurred = cv2.GaussianBlur(sums, (0, 0), 1.5)
    gains = np.exp(-exposure - blurred[..., :3] / (blurred[..., 3:] + 0.1)).astype(np.float32)
    levelled = (picture + np.float32(BLACK_LEVEL)) * cv2.resize(gains, picture.shape[1::-1]) - np.float32(BLACK_LEVEL)
    return np.clip(levelled + 0.5, 0, 255).astype(np.uint8)
