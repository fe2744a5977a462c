"""Writes a job's result folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from app.formats.mission.result_files import (
    CLOUD_FILE,
    MESH_FILE,
    POSES_FILE,
    with_mesh,
    write_cloud,
    write_mesh,
    write_poses,
)
from app.formats.report.report_file import Method, Report
from app.geometry.scan_plan import ScanPlan
from app.mapping.sparse_map import SparseMap
from app.meshing.poisson import PoissonFailed
from app.messages import JobProgress
from app.missions.back_ends.choice import DEFAULTS, BackEnds
from app.missions.report.advice import judge_filming
from app.missions.report.painter import Painter
from app.missions.report.pictures import draw_pictures, plan_of
from app.missions.results.coverage_patches import coverage_file
from app.missions.results.model import Model, Progress, final_model, live_model
from app.missions.results.stage_clock import StageClock

_CACHE_DIR = Path("map", "cache")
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
    back_ends: BackEnds = DEFAULTS,
    tracker: Method | None = None,
    planner: Method | None = None,
) -> Report:
    """Raises MeshpilotError, and writes no result, if no surface was measured. The report comes last.

    Stages that came before are in the report's times if `progress` is the `StageClock` that saw them.
    `back_ends` gives the depth method. `tracker` and `planner` have run already, and are only named.
    """
    clock = StageClock.of(progress)
    try:
        if quality == "final":
            cache_dir = out_dir / _CACHE_DIR
            model = final_model(sparse, plan, clock, closed=closed, crop=crop, cache_dir=cache_dir, back_ends=back_ends)
        else:
            model = live_model(sparse, plan, clock, crop=crop, back_ends=back_ends)
    except PoissonFailed as error:
        quality, model = "live", live_model(sparse, plan, clock, crop=crop, back_ends=back_ends)
        model = replace(model, warnings=(f"{error} This is the coarser live model instead.", *model.warnings))
        complete = False
    clock(JobProgress("Writing the results", 0.0))
    report = replace(_describe(sparse, model, plan, quality, complete, warnings), tracker=tracker, planner=planner)
    out_dir.mkdir(parents=True, exist_ok=True)
    write_mesh(out_dir / MESH_FILE, model.mesh, model.filled, note=f"meshpilot: {report.units}, y up")
    write_cloud(out_dir / CLOUD_FILE, model.points, model.colours)
    write_poses(out_dir / POSES_FILE, sparse.frame_poses)
    coverage_file(model.coverage, model.mesh, sparse.keyframes).save(out_dir)

    clock(JobProgress("Drawing the report", 0.0))
    painter = Painter(model.mesh, model.filled)
    from_above = plan_of(sparse, painter)
    pictures = draw_pictures(sparse, painter, from_above, model.coverage)
    filming = judge_filming(sparse, painter, from_above, is_flight=plan is not None)
    report = replace(report, filming=filming, seconds=clock.seconds())
    report.save(out_dir, pictures)
    return report


def _describe(
    sparse: SparseMap,
    model: Model,
    plan: ScanPlan | None,
    quality: Literal["live", "final"],
    complete: bool,
    warnings: Sequence[str],
) -> Report:
    no_target = plan is not None and model.coverage is None
    report = Report(
        status="complete" if complete and not no_target else "partial",
        frames=sparse.frames,
        frames_placed=len(sparse.frame_poses),
        scale_source=sparse.scale_source,
        coverage=model.coverage.share if model.coverage else 0.0 if no_target else None,
        warnings=tuple(dict.fromkeys([*warnings, *sparse.warnings, *model.warnings, *[_NO_TARGET] * no_target])),
        quality=quality,
        keyframes=len(sparse.keyframes),
        reprojection_px=sparse.reprojection_px,
        points=len(model.points),
        scale_doubt=sparse.scale_doubt,
        origin=sparse.origin,
        origin_source=None if sparse.origin is None else "hand" if plan and sparse.origin.error_m is None else "gps",
        depth=model.depth,
    )
    return with_mesh(report, model.mesh, model.filled)
