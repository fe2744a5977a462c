"""A finished map becomes a mesh and a cloud, at live or at final quality."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import shapely
import trimesh

from app.depth.final import FINAL_STEREO, measure_all
from app.depth.selection import typical_depth
from app.depth.sweep import SweepStereo
from app.errors import MeshpilotError
from app.geometry.arrays import Floats, Image, Mask
from app.geometry.scan_plan import REGION_ERROR_M, ScanPlan
from app.mapping.cells import thinned
from app.mapping.sparse_map import SparseMap
from app.mapping.views import DepthMap
from app.meshing.cloud import Cloud, merge
from app.meshing.surface import build_surface, with_faces, without_floaters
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
    surface = LiveSurface(SweepStereo(), plan.region_m.buffer(_SURROUNDINGS_M) if plan else None)
    keyframe_ids = surface.depths.update(sparse.keyframes)
    for count, keyframe_id in enumerate(keyframe_ids):
        progress(JobProgress("Measuring depth", count / len(keyframe_ids)))
        surface.add(keyframe_id)
    pieces = [
        trimesh.Trimesh(chunk.vertices_m, chunk.triangles, vertex_colors=chunk.colours, process=False)
        for chunk in surface.refresh_chunks()
    ]
    if not pieces:
        raise MeshpilotError(_NO_SURFACE)
    mesh = cast(trimesh.Trimesh, trimesh.util.concatenate(pieces))
    mesh.merge_vertices()
    target_m, near_target = _find_target(np.asarray(mesh.vertices), plan)
    mesh = _not_empty(without_floaters(with_faces(mesh, np.all(near_target[mesh.faces], axis=1))))
    warnings = ("The scene outgrew the live model, so its last part is missing. Use --quality final.",)
    colours = mesh.visual.vertex_colors[:, :3]  # type: ignore[union-attr]
    return Model(mesh, np.asarray(mesh.vertices), colours, target_m, warnings if surface.overflowed else ())


def final_model(
    sparse: SparseMap,
    plan: ScanPlan | None,
    progress: Progress,
    *,
    closed: bool = False,
    crop: bool = True,
    cache_dir: Path | None = None,
) -> Model:
    maps = measure_all(sparse.keyframes, FINAL_STEREO, lambda share: progress(JobProgress("Measuring depth", share)))
    progress(JobProgress("Merging points", 0.0))
    cloud = _merged(maps, plan)
    target_m, near_target = _find_target(cloud.points, plan)
    cloud = cloud.where(near_target)
    if len(cloud) < _MIN_POINTS:
        raise MeshpilotError(_NO_SURFACE)
    previews = {keyframe: measured.view for keyframe, measured in maps.items()}
    progress(JobProgress("Building the surface", 0.0))
    mesh = _not_empty(build_surface(cloud, list(previews.values())))
    mesh = textured(mesh, previews, lambda share: progress(JobProgress("Texturing", share)))
    return Model(mesh, cloud.points, cloud.colours, target_m)


def _merged(maps: dict[Keyframe, DepthMap], plan: ScanPlan | None) -> Cloud:
    if not maps:
        raise MeshpilotError(_NO_SURFACE)
    pixel_width = np.median([typical_depth(keyframe) / each.view.camera.fx for keyframe, each in maps.items()])
    nearby = (
        DepthMap(each.view, each.depth * (each.depth < _REACH_DEPTHS * typical_depth(keyframe)))
        for keyframe, each in maps.items()
    )
    bounds_m = plan.region_m.buffer(_SURROUNDINGS_M) if plan else None
    return merge(nearby, _SPACING_PIXELS * float(pixel_width), bounds_m)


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
