"""A finished map becomes a mesh and a cloud, at live or at final quality."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import shapely
import trimesh

from app.depth.final import FINAL_DEPTH, LIVE_DEPTH, measure_all
from app.depth.selection import typical_depth
from app.errors import MeshpilotError
from app.geometry.arrays import Floats, Image, Mask
from app.geometry.scan_plan import REGION_ERROR_M, ScanPlan
from app.mapping.cells import thinned
from app.mapping.depth_store import depth_folder
from app.mapping.sparse_map import SparseMap
from app.mapping.views import DepthMap
from app.meshing.cloud import merge
from app.meshing.pieces import not_floating, with_faces
from app.meshing.poisson import poisson_solver
from app.meshing.subject import subject_outline
from app.meshing.surface import build_surface
from app.meshing.texture import textured
from app.messages import JobProgress, Keyframe
from app.missions.live_surface import LiveSurface
from app.planning.target import select_target

_SURROUNDINGS_M = REGION_ERROR_M + 2.5  # Round the region: enough to tell the target from its neighbours.
_TARGET_CELL_M = 0.08
_GROUND_APRON_M = 1.0
_HEADROOM_M = 0.3
_BELOW_GROUND_M = 0.5
_REACH_DEPTHS = 3.0  # Of a keyframe's typical depth. What lies beyond is backdrop.
_SPACING_PIXELS = 1.2
_MIN_POINTS = 500
_SUBJECT_POINTS = 150_000
_MIN_CROPPED_SHARE = 0.003  # Of the pixels. Less is not worth a crop.
_CROPPED = "The model was cropped to the thing that the cameras look at. Use --no-crop to keep its surroundings."
_OVERFLOWED = "The scene outgrew the live model, so its last part is missing. Use --quality final."
_NO_SURFACE = "No surface could be measured. Move the camera sideways round a well-lit subject that has some texture."

Progress = Callable[[JobProgress], None]


@dataclass(frozen=True, eq=False)
class Model:
    mesh: trimesh.Trimesh
    points: Floats
    colours: Image
    target_m: Floats | None  # None for an import; empty if a scan found nothing standing in its region.
    warnings: tuple[str, ...] = ()
    filled: trimesh.Trimesh | None = None  # The unmeasured faces that make `mesh` watertight, if asked for.


def live_model(sparse: SparseMap, plan: ScanPlan | None, progress: Progress, *, crop: bool = True) -> Model:
    surface = LiveSurface(LIVE_DEPTH.stereo, plan.region_m.buffer(_SURROUNDINGS_M) if plan and crop else None)
    with depth_folder(None, sparse.keyframes, LIVE_DEPTH) as folder:
        maps = measure_all(sparse.keyframes, LIVE_DEPTH, folder, _stage(progress, "Measuring depth"))
        subject = _subject(maps) if crop and not plan else None
        for count, (keyframe, measured) in enumerate(maps.items()):
            progress(JobProgress("Building the surface", count / len(maps)))
            surface.fuse(keyframe, measured)
    pieces = [
        trimesh.Trimesh(chunk.vertices_m, chunk.triangles, vertex_colors=chunk.colours, process=False)
        for chunk in surface.refresh_chunks()
    ]
    if not pieces:
        raise MeshpilotError(_NO_SURFACE)
    mesh = cast(trimesh.Trimesh, trimesh.util.concatenate(pieces))
    mesh.merge_vertices()
    target_m, near_target = _find_target(np.asarray(mesh.vertices), plan)
    wanted = shapely.contains_xy(subject, mesh.vertices[:, :2]) if subject else near_target | (not crop)
    mesh = _not_empty(with_faces(mesh, not_floating(mesh, np.all(wanted[mesh.faces], axis=1))))
    warnings = (_OVERFLOWED,) * surface.overflowed + (_CROPPED,) * bool(subject)
    colours = mesh.visual.vertex_colors[:, :3]  # type: ignore[union-attr]
    return Model(mesh, np.asarray(mesh.vertices), colours, target_m, warnings)


def final_model(
    sparse: SparseMap,
    plan: ScanPlan | None,
    progress: Progress,
    *,
    closed: bool = False,
    crop: bool = True,
    cache_dir: Path | None = None,
) -> Model:
    """Depth maps wait in `cache_dir` until the model is made, so that another try need not measure them again."""
    with depth_folder(cache_dir, sparse.keyframes, FINAL_DEPTH) as folder, poisson_solver() as solve:
        maps = measure_all(sparse.keyframes, FINAL_DEPTH, folder, _stage(progress, "Measuring depth"))
        progress(JobProgress("Merging points", 0.0))
        subject = _subject(maps) if crop and not plan else None
        bounds = plan.region_m.buffer(_SURROUNDINGS_M) if plan and crop else subject
        cloud = merge(_without_backdrop(maps), _SPACING_PIXELS * _pixel_width(maps), bounds)
        target_m, near_target = _find_target(cloud.points, plan)
        cloud = cloud.where(near_target) if crop else cloud
        if len(cloud) < _MIN_POINTS:
            raise MeshpilotError(_NO_SURFACE)
        progress(JobProgress("Building the surface", 0.0))
        surface, measured = build_surface(cloud, maps, solve, closed)
        mesh = textured(_not_empty(with_faces(surface, measured)), maps, _stage(progress, "Texturing"))
    filled = with_faces(surface, ~measured) if closed and not measured.all() else None
    return Model(mesh, cloud.points, cloud.colours, target_m, (_CROPPED,) * bool(subject), filled)


def _stage(progress: Progress, name: str) -> Callable[[float], None]:
    return lambda share: progress(JobProgress(name, share))


def _without_backdrop(maps: Mapping[Keyframe, DepthMap]) -> Iterator[DepthMap]:
    for keyframe, measured in maps.items():
        yield DepthMap(measured.view, measured.depth * (measured.depth < _REACH_DEPTHS * typical_depth(keyframe)))


def _pixel_width(maps: Mapping[Keyframe, DepthMap]) -> float:
    if not maps:
        raise MeshpilotError(_NO_SURFACE)
    return float(np.median([typical_depth(keyframe) / each.view.camera.fx for keyframe, each in maps.items()]))


def _subject(maps: Mapping[Keyframe, DepthMap]) -> shapely.Polygon | None:
    """What to keep of an import, seen from above. None if that is everything."""
    if not maps:
        return None
    samples = []
    for measured in _without_backdrop(maps):
        step = 1 + int(np.sqrt(measured.depth.size * len(maps) / _SUBJECT_POINTS))
        points = measured.points_camera()[::step, ::step]
        samples.append(measured.view.mission_from_camera.apply(points[points[..., 2] > 0]))
    points = np.vstack(samples)
    outline = subject_outline(points, list(maps))
    return outline if outline and np.mean(~shapely.contains_xy(outline, points[:, :2])) > _MIN_CROPPED_SHARE else None


def _find_target(points: Floats, plan: ScanPlan | None) -> tuple[Floats | None, Mask]:
    """The target's points, thinned, and which of `points` belong in the result: the target and some ground."""
    if plan is None:
        return None, np.ones(len(points), dtype=bool)
    target_m = select_target(thinned(points, _TARGET_CELL_M), plan.region_m)
    if not len(target_m):
        return target_m, shapely.contains_xy(plan.region_m.buffer(REGION_ERROR_M), points[:, :2])
    apron_m = shapely.multipoints(target_m[:, :2]).convex_hull.buffer(_GROUND_APRON_M)
    in_height = (points[:, 2] > -_BELOW_GROUND_M) & (points[:, 2] < target_m[:, 2].max() + _HEADROOM_M)
    return target_m, shapely.contains_xy(apron_m, points[:, :2]) & in_height


def _not_empty(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    if not len(mesh.faces):
        raise MeshpilotError(_NO_SURFACE)
    return mesh
