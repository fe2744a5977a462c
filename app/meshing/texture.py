"""A texture atlas. Each chart is a patch of triangles, cut straight out of the picture that shows it best."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import PIL.Image
import trimesh
from trimesh.visual import TextureVisuals

from app.geometry.arrays import Floats, Image, Ints
from app.mapping.rays import ray_caster
from app.mapping.threads import on_all_cores
from app.mapping.views import DepthMap, View, load_view, undistorted_camera
from app.meshing import retouch
from app.meshing.blanking import only_under
from app.meshing.pieces import vertex_pieces
from app.meshing.sightings import choose_views, colour_errors, sight
from app.messages import Keyframe

_FULL_SIZE = 10**9
_MAX_SIDE = 8192  # Every desktop browser can draw this.
_PADDING = 2


@dataclass(frozen=True, eq=False)
class _Charts:
    faces: Ints  # Of the vertices below, which are split along the charts' borders.
    mesh_vertices: Ints
    vertex_charts: Ints
    views: Ints  # One for each chart.


def textured(
    mesh: trimesh.Trimesh, maps: Mapping[Keyframe, DepthMap], progress: Callable[[float], None]
) -> trimesh.Trimesh:
    """Views are chosen and levelled at the depth maps' size. The atlas is cut from the full-size pictures."""
    keyframes = list(maps)
    face_views, shadings = _choose(mesh, maps)
    charts = _cut(mesh.faces, face_views)
    vertices, vertex_views = np.asarray(mesh.vertices)[charts.mesh_vertices], charts.views[charts.vertex_charts]
    pixels = _project(vertices, vertex_views, keyframes)
    lows, highs = np.full((len(charts.views), 2), np.inf), np.full((len(charts.views), 2), -np.inf)
    np.minimum.at(lows, charts.vertex_charts, np.floor(pixels))
    np.maximum.at(highs, charts.vertex_charts, pixels)
    shrink, sizes, corners = _pack(highs - lows)
    width, height = (corners + sizes).max(axis=0)
    atlas = np.full((height, width, 3), 128, np.uint8)
    on_seam = np.bincount(charts.mesh_vertices)[charts.mesh_vertices] > 1
    steps, caster = _seam_steps(charts, vertices, maps, shadings), ray_caster(mesh)

    def paint(view: int) -> int:
        measured, seam = maps[keyframes[view]], on_seam & (vertex_views == view)
        seam_pixels = _pixels(vertices[seam], measured.view)
        gains = retouch.across_seams(measured.view, shadings[view], seam_pixels, steps[seam])
        picture = retouch.without_sky(load_view(keyframes[view], _FULL_SIZE).image, measured, caster)
        picture = retouch.levelled(picture, gains)
        for chart in np.flatnonzero(charts.views == view):
            (left, top), (across, down) = corners[chart], sizes[chart]
            atlas[top : top + down, left : left + across] = _cutting(picture, lows[chart], shrink, (across, down))
        return view

    for view in on_all_cores(paint, np.unique(charts.views).tolist()):
        progress(view / len(keyframes))
    texels = (pixels - lows[charts.vertex_charts]) * shrink + corners[charts.vertex_charts] + _PADDING + 0.5
    uv = np.column_stack([texels[:, 0] / width, 1 - texels[:, 1] / height])
    return trimesh.Trimesh(
        vertices,
        charts.faces,
        vertex_normals=mesh.vertex_normals[charts.mesh_vertices],
        visual=TextureVisuals(uv=uv, image=only_under(uv[charts.faces], PIL.Image.fromarray(atlas))),
        process=False,
    )


def _choose(mesh: trimesh.Trimesh, maps: Mapping[Keyframe, DepthMap]) -> tuple[Ints, list[Floats]]:
    """A view for each face, and each view's shading."""
    sightings = list(sight(mesh, maps))
    exposures, errors = colour_errors(sightings, len(mesh.faces))
    shadings = [
        retouch.shading(measured.view, sighting, exposure, error)
        for measured, sighting, exposure, error in zip(maps.values(), sightings, exposures, errors, strict=True)
    ]
    return choose_views(mesh, sightings, errors), shadings


def _seam_steps(
    charts: _Charts, vertices: Floats, maps: Mapping[Keyframe, DepthMap], shadings: Sequence[Floats]
) -> Floats:
    """For each vertex, from its log colour in its own chart to the mean of all the charts that meet there."""
    colours, vertex_views = np.zeros((len(vertices), 3)), charts.views[charts.vertex_charts]
    for view, measured in enumerate(maps.values()):
        own = vertex_views == view
        colours[own] = retouch.log_colours(measured.view, shadings[view], _pixels(vertices[own], measured.view))
    sums = np.column_stack([np.bincount(charts.mesh_vertices, channel) for channel in colours.T])
    return (sums / np.bincount(charts.mesh_vertices)[:, None])[charts.mesh_vertices] - colours


def _pixels(points: Floats, view: View) -> Floats:
    return view.camera.project(view.mission_from_camera.inverse().apply(points))


def _cut(faces: Ints, face_views: Ints) -> _Charts:
    view_count = face_views.max() + 1
    pairs, corners = np.unique(faces * view_count + face_views[:, None], return_inverse=True)
    split_faces = corners.reshape(-1, 3)
    vertex_charts = vertex_pieces(trimesh.geometry.faces_to_edges(split_faces), len(pairs))
    views = np.empty(vertex_charts.max() + 1, int)
    views[vertex_charts] = pairs % view_count
    return _Charts(split_faces, pairs // view_count, vertex_charts, views)


def _project(vertices: Floats, vertex_views: Ints, keyframes: Sequence[Keyframe]) -> Floats:
    pixels = np.empty((len(vertices), 2))
    for view, keyframe in enumerate(keyframes):
        own = vertex_views == view
        camera = undistorted_camera(keyframe.camera, _FULL_SIZE)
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
