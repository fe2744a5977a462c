"""A finished map becomes a mesh and a cloud, at live or at final quality."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np
import trimesh
from shapely import Polygon

from app.depth.selection import typical_depth
from app.errors import MeshpilotError
from app.formats.report.report_file import Method
from app.geometry.arrays import Floats, Image
from app.geometry.scan_plan import ScanPlan
from app.mapping.depth_store import depth_folder
from app.mapping.sparse_map import SparseMap
from app.mapping.target.coverage import ModelCoverage, model_coverage
from app.mapping.views import DepthMap
from app.meshing.cloud import merge
from app.meshing.pieces import not_floating, with_faces
from app.meshing.poisson import poisson_solver
from app.meshing.surface import build_surface
from app.meshing.texture import textured
from app.messages import JobProgress, Keyframe
from app.missions.back_ends.choice import DEFAULTS, BackEnds
from app.missions.live_map.live_surface import LiveSurface
from app.missions.results.depth import ResultDepth
from app.missions.results.target import Crop, choose_crop, without_backdrop
from app.missions.scan.bounds_cost import bounds_cost

_SPACING_PIXELS = 1.2
_TARGET_STANDOFFS = 1.5
_MIN_POINTS = 500
_OVERFLOWED = "The scene outgrew the live model, so its last part is missing. Use --quality final."
_NO_SURFACE = "No surface could be measured. Move the camera sideways round a well-lit subject that has some texture."

Progress = Callable[[JobProgress], None]


@dataclass(frozen=True, eq=False)
class Model:
    mesh: trimesh.Trimesh
    points: Floats
    colours: Image
    coverage: ModelCoverage | None  # None if no target was found.
    depth: Method
    warnings: tuple[str, ...] = ()
    filled: trimesh.Trimesh | None = None  # The unmeasured faces that make `mesh` watertight, if asked for.


def live_model(
    sparse: SparseMap, plan: ScanPlan | None, progress: Progress, *, crop: bool = True, back_ends: BackEnds = DEFAULTS
) -> Model:
    depth = ResultDepth(back_ends, "live")
    with depth_folder(None, sparse.keyframes, depth.settings) as folder:
        maps = depth.measure(sparse.keyframes, folder, _stage(progress, "Measuring depth"), plan)
        chosen = choose_crop(maps, plan, crop=crop)
        model = _fused(maps, depth, chosen, LiveSurface(depth.method.stereo, chosen.bounds if plan else None), progress)
    return replace(model, warnings=model.warnings + bounds_cost(plan, model.coverage))


def passed_model(sparse: SparseMap, bounds_m: Polygon, progress: Progress, back_ends: BackEnds = DEFAULTS) -> Model:
    """All that a flight with no target saw within these bounds, at live quality. The map is in metres."""
    depth = ResultDepth(back_ends, "live")
    with depth_folder(None, sparse.keyframes, depth.settings) as folder:
        maps = depth.measure(sparse.keyframes, folder, _stage(progress, "Measuring depth"))
        return _fused(maps, depth, Crop(), LiveSurface(depth.method.stereo, bounds_m), progress)


def _fused(
    maps: Mapping[Keyframe, DepthMap], depth: ResultDepth, chosen: Crop, surface: LiveSurface, progress: Progress
) -> Model:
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
    wanted = chosen.keeps(np.asarray(mesh.vertices))
    mesh = _not_empty(with_faces(mesh, not_floating(mesh, np.all(wanted[mesh.faces], axis=1))))
    warnings = depth.warnings + (_OVERFLOWED,) * surface.overflowed + chosen.warnings
    colours = mesh.visual.vertex_colors[:, :3]  # type: ignore[union-attr]
    return Model(mesh, np.asarray(mesh.vertices), colours, _coverage(chosen, mesh), depth.ran, warnings)


def final_model(
    sparse: SparseMap,
    plan: ScanPlan | None,
    progress: Progress,
    *,
    closed: bool = False,
    crop: bool = True,
    cache_dir: Path | None = None,
    back_ends: BackEnds = DEFAULTS,
) -> Model:
    """Depth maps wait in `cache_dir` until the model is made, so that another try need not measure them again."""
    depth = ResultDepth(back_ends, "final")
    with depth_folder(cache_dir, sparse.keyframes, depth.settings) as folder, poisson_solver() as solve:
        maps = depth.measure(sparse.keyframes, folder, _stage(progress, "Measuring depth"), plan)
        progress(JobProgress("Merging points", 0.0))
        chosen = choose_crop(maps, plan, crop=crop)
        cloud = merge(without_backdrop(maps), _SPACING_PIXELS * _pixel_width(maps, plan), chosen.bounds)
        cloud = cloud.where(chosen.keeps(cloud.points))
        if len(cloud) < _MIN_POINTS:
            raise MeshpilotError(_NO_SURFACE)
        progress(JobProgress("Building the surface", 0.0))
        surface, measured = build_surface(cloud, maps, solve, closed)
        mesh = textured(_not_empty(with_faces(surface, measured)), maps, _stage(progress, "Texturing"))
    filled = with_faces(surface, ~measured) if closed and not measured.all() else None
    coverage = _coverage(chosen, mesh)
    warnings = depth.warnings + chosen.warnings + bounds_cost(plan, coverage)
    return Model(mesh, cloud.points, cloud.colours, coverage, depth.ran, warnings, filled)


def _stage(progress: Progress, name: str) -> Callable[[float], None]:
    return lambda share: progress(JobProgress(name, share))


def _pixel_width(maps: Mapping[Keyframe, DepthMap], plan: ScanPlan | None) -> float:
    if not maps:
        raise MeshpilotError(_NO_SURFACE)
    furthest = _TARGET_STANDOFFS * plan.standoff_m if plan else math.inf  # From above, most of a picture is far ground.
    return float(np.median([min(typical_depth(key), furthest) / each.view.camera.fx for key, each in maps.items()]))


def _coverage(chosen: Crop, mesh: trimesh.Trimesh) -> ModelCoverage | None:
    return model_coverage(chosen.target, mesh) if chosen.target else None


def _not_empty(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    if not len(mesh.faces):
        raise MeshpilotError(_NO_SURFACE)
    return mesh
