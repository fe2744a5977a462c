"""Writes each format from a result as it is now, with its taped scale and its crop."""

import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import trimesh

from app.errors import BadInput
from app.formats.export.colmap import write_colmap
from app.formats.export.las import grid_of, write_las
from app.formats.export.measurement_table import write_measurement_table
from app.formats.export.meshes import WeldedMesh, write_obj, write_ply, write_stl
from app.formats.export.viewer_page import write_viewer
from app.formats.mission.edits import Crop, Edits
from app.formats.mission.folder import MAP_DIR
from app.formats.mission.result_files import CLOUD_FILE, MESH_FILE, read_cloud, read_mesh
from app.formats.report.report_file import Report
from app.geometry.pose import Similarity
from app.mapping.sparse_map import SparseMap
from app.meshing.cropping import inside
from app.messages import Keyframe
from app.missions.export.formats import Order
from app.missions.export.statements import cautions, scale_statement
from app.missions.review.measuring import measurements

if TYPE_CHECKING:
    from app.missions.export.drawing_set import DrawingSet

Share = Callable[[float], None]


@dataclass(frozen=True)
class Exported:
    name: str  # In the folder of exports.
    note: str  # What the user must know before opening it.


@dataclass(frozen=True)
class Result:
    folder: Path
    edits: Edits
    report: Report  # Of the edited model.
    order: Order

    @property
    def model_dir(self) -> Path:
        return self.edits.model_dir(self.folder)

    @cached_property
    def parts(self) -> tuple[trimesh.Trimesh, trimesh.Trimesh | None]:
        return read_mesh(self.model_dir / MESH_FILE)

    @cached_property
    def mesh(self) -> WeldedMesh:
        return WeldedMesh.of(*self.parts)

    @cached_property
    def statements(self) -> list[str]:
        return [scale_statement(self.report, self.edits), *cautions(self.folder, self.report, self.edits)]

    @cached_property
    def drawings(self) -> "DrawingSet":
        from app.missions.export.drawing_set import (
            DrawingSet,  # Open3D takes seconds to load, and no other format needs it.
        )

        return DrawingSet(*self.parts, self.report, self.order, self.statements)


def _html(result: Result, folder: Path, _: Share) -> Exported:
    shown = [asdict(each) for each in measurements(result.folder) if not each.outdated]
    write_viewer(
        folder / "model.html",
        *result.parts,
        shown,
        name=result.order.name,
        day=result.order.day.isoformat(),
        in_metres=result.report.scale_source is not None,
        statements=result.statements,
    )
    return Exported("model.html", "one file, for any web browser")


def _png(result: Result, folder: Path, progress: Share) -> Exported:
    return Exported("png", result.drawings.write_pngs(folder / "png", progress))


def _dxf(result: Result, folder: Path, progress: Share) -> Exported:
    return Exported("dxf", result.drawings.write_dxfs(folder / "dxf", progress))


def _csv(result: Result, folder: Path, _: Share) -> Exported:
    rows = measurements(result.folder)
    write_measurement_table(folder / "measurements.csv", map(asdict, rows))
    return Exported("measurements.csv", f"{len(rows)} saved" if rows else "empty, because nothing has been measured")


def _glb(result: Result, folder: Path, _: Share) -> Exported:
    shutil.copyfile(result.model_dir / MESH_FILE, folder / MESH_FILE)
    return Exported(MESH_FILE, "y up")


def _obj(result: Result, folder: Path, _: Share) -> Exported:
    write_obj(folder, result.mesh, result.report.units)
    beside = " and ".join(name for name in ("mesh.mtl", "mesh.jpg") if (folder / name).exists())
    return Exported("mesh.obj", f"y up; keep {beside} beside it")


def _ply(result: Result, folder: Path, _: Share) -> Exported:
    write_ply(folder, result.mesh, result.report.units)
    return Exported("mesh.ply", "z up")


def _stl(result: Result, folder: Path, _: Share) -> Exported:
    write_stl(folder, result.mesh, result.report.units)
    return Exported("mesh.stl", "z up" + "; filled faces cannot be marked" * bool(result.mesh.is_filled.any()))


def _las(result: Result, folder: Path, _: Share) -> Exported:
    if result.edits.crop and not result.report.points:
        raise BadInput("No measured point is inside the crop. Widen it, or export a mesh.")
    origin = result.report.origin if result.report.scale_source else None
    write_las(folder / "cloud.las", *read_cloud(result.model_dir / CLOUD_FILE), origin, result.report.units)
    if origin is None:
        return Exported("cloud.las", "z up; local coordinates, because the model has no place on the Earth")
    placed = "placed by hand" if result.report.origin_source == "hand" else "placed by GPS"
    placed += "" if origin.error_m is None else f" to about {origin.error_m:.2g} m"
    heights = "heights above the origin" if origin.altitude_m is None else "GPS altitudes"
    grid = grid_of(origin)
    return Exported("cloud.las", f"{grid.name} (EPSG:{grid.to_epsg()}), {placed}; {heights}")


def _colmap(result: Result, folder: Path, progress: Share) -> Exported:
    sparse = SparseMap.load(result.folder / MAP_DIR)
    if crop := result.edits.crop:
        sparse = replace(sparse, keyframes=tuple(_within(crop, keyframe) for keyframe in sparse.keyframes))
    keyframes = sparse.moved(Similarity(result.edits.factor, np.eye(3), np.zeros(3))).keyframes
    write_colmap(folder / "colmap", keyframes, progress)
    return Exported("colmap", f"z up; {len(keyframes):,} undistorted pictures")


def _within(crop: Crop, keyframe: Keyframe) -> Keyframe:
    """Its camera stays, since the cameras stand round the crop and not in it."""
    kept = inside(keyframe.mission_from_camera.apply(keyframe.landmarks_camera), crop)
    return replace(keyframe, landmark_ids=keyframe.landmark_ids[kept], landmarks_camera=keyframe.landmarks_camera[kept])


WRITERS: dict[str, Callable[[Result, Path, Share], Exported]] = {
    "html": _html,
    "png": _png,
    "dxf": _dxf,
    "csv": _csv,
    "glb": _glb,
    "obj": _obj,
    "ply": _ply,
    "stl": _stl,
    "las": _las,
    "colmap": _colmap,
}
