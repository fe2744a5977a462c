"""Writes a job's result folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from app.formats.exports import CLOUD_FILE, MESH_FILE, POSES_FILE, write_cloud, write_mesh, write_poses
from app.formats.report import Report
from app.geometry.scan_plan import ScanPlan
from app.mapping.coverage import coverage
from app.mapping.sparse_map import SparseMap
from app.meshing.surface import PoissonFailed
from app.messages import JobProgress
from app.missions.models import Model, Progress, final_model, live_model

_NO_TARGET = "Nothing was found standing in the region. Check the region, the take-off point and the heading."


def write_results(
    sparse: SparseMap,
    out_dir: Path,
    *,
    quality: Literal["live", "final"],
    plan: ScanPlan | None,
    complete: bool,
    warnings: Sequence[str],
    progress: Progress,
    closed: bool = False,
    crop: bool = True,
) -> Report:
    """Raises MeshpilotError, and writes nothing, if no surface was measured. The report comes last."""
    try:
        if quality == "final":
            model = final_model(sparse, plan, progress, closed=closed, crop=crop, cache_dir=out_dir / "map" / "cache")
        else:
            model = live_model(sparse, plan, progress, crop=crop)
    except PoissonFailed as error:
        quality, model = "live", live_model(sparse, plan, progress, crop=crop)
        model = replace(model, warnings=(f"{error} This is the coarser live model instead.", *model.warnings))
        complete = False
    no_target = model.target_m is not None and not len(model.target_m)
    length, width, height = map(float, model.mesh.extents)
    report = Report(
        status="complete" if complete and not no_target else "partial",
        frames=sparse.frames,
        frames_placed=len(sparse.frame_poses),
        scale_source=sparse.scale_source,
        coverage=_coverage(model, sparse, plan),
        warnings=tuple(dict.fromkeys([*warnings, *sparse.warnings, *model.warnings, *[_NO_TARGET] * no_target])),
        quality=quality,
        keyframes=len(sparse.keyframes),
        reprojection_px=sparse.reprojection_px,
        points=len(model.points),
        triangles=len(model.mesh.faces),
        size_m=(length, width, height),
    )
    progress(JobProgress("Writing the results", 0.0))
    out_dir.mkdir(parents=True, exist_ok=True)
    write_mesh(out_dir / MESH_FILE, model.mesh)
    write_cloud(out_dir / CLOUD_FILE, model.points, model.colours)
    write_poses(out_dir / POSES_FILE, sparse.frame_poses)
    report.save(out_dir)
    return report


def _coverage(model: Model, sparse: SparseMap, plan: ScanPlan | None) -> float | None:
    if plan is None or model.target_m is None:
        return None
    eyes_m = np.array([keyframe.mission_from_camera.translation for keyframe in sparse.keyframes])
    return coverage(model.mesh, model.target_m, eyes_m, plan.region_m) if len(model.target_m) else 0.0
