"""Makes the rescaled and cropped copy of a result. The result itself is only read, so any edit can be undone."""

import shutil
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from pydantic import TypeAdapter

from app.errors import BadInput, Conflict
from app.formats.mission.edits import EDITED_DIR, Edits
from app.formats.mission.result_files import (
    CLOUD_FILE,
    MESH_FILE,
    POSES_FILE,
    read_cloud,
    read_mesh,
    read_poses,
    with_mesh,
    write_cloud,
    write_mesh,
    write_poses,
)
from app.formats.report.plan import Pictures
from app.formats.report.report_file import REPORT_FILE, Report
from app.geometry.pose import Similarity
from app.meshing.cropping import cropped, inside
from app.messages import JobProgress
from app.missions.report.advice import NO_SCALE_ADVICE
from app.missions.report.painter import Painter
from app.missions.report.pictures import draw_pictures, plan_of
from app.missions.review.measuring import finished_report
from app.missions.review.stored_map import stored_map
from app.slam.placing.scale import ROUGH_SCALE

_CROPPED = "The model was cropped. The coverage and the advice are those of the whole."
_OPENED = "It is open where it was cut."


def edit_job(folder: Path, params: dict[str, Any], progress: Callable[[JobProgress], None]) -> None:
    """`params` holds the `result` that the user saw, and a new `tape` or `crop`, or null to undo one."""
    earlier = Edits.load(folder)
    edits = TypeAdapter(Edits).validate_python({**asdict(earlier), **params})
    if edits.result != earlier.result:
        raise Conflict("The model was made again meanwhile. Look at it, then repeat the change.")
    model_dir = edits.model_dir(folder)
    if not (model_dir / REPORT_FILE).is_file():  # It is written last.
        _write_copy(folder, edits, progress)
    edits.save(folder)
    for unused in {*(folder / EDITED_DIR).glob("*")} - {model_dir}:
        shutil.rmtree(unused, ignore_errors=True)


def _write_copy(folder: Path, edits: Edits, progress: Callable[[JobProgress], None]) -> None:
    progress(JobProgress("Editing the model", 0.0))
    report, out_dir = finished_report(folder), edits.model_dir(folder)
    scaling = Similarity(edits.factor, np.eye(3), np.zeros(3))
    surface, filled = (part and _edited(part, edits) for part in read_mesh(folder / MESH_FILE))
    if surface is None:
        raise BadInput("Nothing of the model is inside the crop. Move the box onto it.")
    points, colours = read_cloud(folder / CLOUD_FILE)
    kept = inside(points, edits.crop) if edits.crop else np.ones(len(points), bool)
    report = _described(report, edits, surface, filled, int(kept.sum()))

    out_dir.mkdir(parents=True, exist_ok=True)
    write_mesh(out_dir / MESH_FILE, surface, filled, note=f"meshpilot: {report.units}, y up")
    write_cloud(out_dir / CLOUD_FILE, scaling.apply(points[kept]), colours[kept])
    if (folder / POSES_FILE).is_file():
        poses = read_poses(folder / POSES_FILE)
        write_poses(out_dir / POSES_FILE, {name: scaling.move(pose) for name, pose in poses.items()})
    progress(JobProgress("Drawing the report", 0.0))
    report.save(out_dir, _pictures(folder, scaling, Painter(surface, filled)))


def _edited(mesh: trimesh.Trimesh, edits: Edits) -> trimesh.Trimesh | None:
    part = cropped(mesh, edits.crop) if edits.crop else mesh
    if part is not None:
        part.vertices = edits.factor * part.vertices
        # A texture's seams split the vertices, and the shading must not show them.
        first, same = trimesh.grouping.unique_rows(part.vertices)
        welded = trimesh.Trimesh(part.vertices[first], same[part.faces], process=False)
        part.vertex_normals = welded.vertex_normals[same]  # type: ignore[method-assign]
    return part


def _described(
    report: Report, edits: Edits, surface: trimesh.Trimesh, filled: trimesh.Trimesh | None, points: int
) -> Report:
    if edits.tape:
        report = replace(
            report,
            scale_source="distance",
            scale_doubt=edits.tape.doubt,
            warnings=tuple(line for line in report.warnings if not line.startswith(ROUGH_SCALE)),
            filming=replace(report.filming, advice=tuple(x for x in report.filming.advice if x != NO_SCALE_ADVICE)),
        )
    if edits.crop:
        warning = _CROPPED if report.filled_share is None else f"{_CROPPED} {_OPENED}"
        report = replace(report, warnings=(*report.warnings, warning))
    return with_mesh(replace(report, points=points), surface, filled)


def _pictures(folder: Path, scaling: Similarity, painter: Painter) -> Pictures | None:
    if (stored := stored_map(folder)) is None:
        return None
    sparse = stored.moved(scaling)
    return draw_pictures(sparse, painter, plan_of(sparse, painter))
