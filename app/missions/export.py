"""A finished result folder, in the formats of other tools."""

import shutil
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from app.errors import BadInput
from app.formats.colmap import write_colmap
from app.formats.export_folder import digest, staging
from app.formats.exports import CLOUD_FILE, MESH_FILE, read_cloud, read_mesh
from app.formats.las import grid_of, write_las
from app.formats.mesh_formats import WeldedMesh, write_obj, write_ply, write_stl
from app.formats.mission_folder import JOB_FILE
from app.formats.record import LOG_FILE
from app.formats.report import REPORT_FILE, REPORT_PAGE, Report
from app.mapping.sparse_map import MAP_FILE, SparseMap
from app.messages import JobProgress

Share = Callable[[float], None]


@dataclass(frozen=True)
class Exported:
    name: str  # In the folder of exports.
    note: str  # What the user must know before opening it.


@dataclass(frozen=True)
class _Result:
    folder: Path
    report: Report

    @cached_property
    def mesh(self) -> WeldedMesh:
        return WeldedMesh.of(*read_mesh(self.folder / MESH_FILE))


def export(
    result_dir: Path, out_dir: Path, formats: Collection[str], progress: Callable[[JobProgress], None]
) -> tuple[Report, list[Exported]]:
    """Only reads the result. Raises BadInput, and exports nothing, rather than replace a file of the user's."""
    result = _Result(result_dir, _finished_report(result_dir))
    chosen = {name: _FORMATS[name] for name in formats}
    for needed, _ in chosen.values():
        if not (result_dir / needed).is_file():
            raise BadInput(f"{result_dir} has lost its {needed}. Put it back, or run the job again.")
    exported = []
    with staging(out_dir, _identity(result_dir)) as folder:
        for name, (_, write) in chosen.items():
            show = _stage(f"Writing {name.upper()}", progress)
            show(0.0)
            exported.append(write(result, folder, show))
    return result.report, exported


def _identity(result_dir: Path) -> str:
    """It outlasts a new mesh or scale. Two flights with the same options differ in their records."""
    paths = (result_dir / JOB_FILE, result_dir / "record" / LOG_FILE)
    return "".join(digest(path) for path in paths if path.is_file())


def _stage(name: str, progress: Callable[[JobProgress], None]) -> Share:
    return lambda share: progress(JobProgress(name, share))


def _finished_report(result_dir: Path) -> Report:
    if not result_dir.is_dir():
        raise BadInput(f"{result_dir} is not a folder. Give the --out folder of a scan or a reconstruction.")
    report = Report.load(result_dir)
    if report is None:
        raise BadInput(
            f"{result_dir} has no {REPORT_FILE}. Give the --out folder of a scan or a reconstruction that has ended."
        )
    if report.status == "failed":
        raise BadInput(
            f"The job in {result_dir} made no model. Its {REPORT_PAGE} says why; mend that and run it again."
        )
    return report


def _glb(result: _Result, folder: Path, _: Share) -> Exported:
    shutil.copyfile(result.folder / MESH_FILE, folder / MESH_FILE)
    return Exported(MESH_FILE, "y up")


def _obj(result: _Result, folder: Path, _: Share) -> Exported:
    write_obj(folder, result.mesh, result.report.units)
    beside = " and ".join(name for name in ("mesh.mtl", "mesh.jpg") if (folder / name).exists())
    return Exported("mesh.obj", f"y up; keep {beside} beside it")


def _ply(result: _Result, folder: Path, _: Share) -> Exported:
    write_ply(folder, result.mesh, result.report.units)
    return Exported("mesh.ply", "z up")


def _stl(result: _Result, folder: Path, _: Share) -> Exported:
    write_stl(folder, result.mesh, result.report.units)
    return Exported("mesh.stl", "z up" + "; filled faces cannot be marked" * bool(result.mesh.is_filled.any()))


def _las(result: _Result, folder: Path, _: Share) -> Exported:
    origin = result.report.origin if result.report.scale_source else None
    write_las(folder / "cloud.las", *read_cloud(result.folder / CLOUD_FILE), origin, result.report.units)
    if origin is None:
        return Exported("cloud.las", "z up; local coordinates, because the model has no place on the Earth")
    placed = "placed by hand" if result.report.origin_source == "hand" else "placed by GPS"
    heights = "heights above the origin" if origin.altitude_m is None else "GPS altitudes"
    grid = grid_of(origin)
    return Exported("cloud.las", f"{grid.name} (EPSG:{grid.to_epsg()}), {placed}; {heights}")


def _colmap(result: _Result, folder: Path, progress: Share) -> Exported:
    keyframes = SparseMap.load(result.folder / "map").keyframes
    write_colmap(folder / "colmap", keyframes, progress)
    return Exported("colmap", f"z up; {len(keyframes):,} undistorted pictures")


# The file of the result that each is made from, and its writer.
_FORMATS: dict[str, tuple[str, Callable[[_Result, Path, Share], Exported]]] = {
    "glb": (MESH_FILE, _glb),
    "obj": (MESH_FILE, _obj),
    "ply": (MESH_FILE, _ply),
    "stl": (MESH_FILE, _stl),
    "las": (CLOUD_FILE, _las),
    "colmap": (f"map/{MAP_FILE}", _colmap),
}
FORMATS = tuple(_FORMATS)
