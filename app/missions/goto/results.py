"""A Go to's last flight becomes its result folder. Whatever else fails, the report says how the flight went."""

import math
import shutil
import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from shapely import Polygon

from app.errors import MeshpilotError
from app.formats.mission.folder import MAP_DIR, MissionFolder
from app.formats.mission.journey import JOURNEY_FILE, Journey
from app.formats.mission.result_files import (
    CLOUD_FILE,
    MESH_FILE,
    POSES_FILE,
    with_mesh,
    write_cloud,
    write_mesh,
    write_poses,
)
from app.formats.record.flight_record import read_record
from app.formats.record.summary import Summary
from app.formats.report.journey_picture import draw_journey
from app.formats.report.report_file import REPORT_FILE, REPORT_PAGE, Report, Trip
from app.geometry.geodesy import Origin
from app.geometry.goto_plan import Sensing
from app.geometry.pose import level_camera
from app.mapping.sparse_map import SparseMap
from app.messages import JobProgress, RigReading
from app.missions.back_ends.choice import BackEnds
from app.missions.back_ends.map_maker import read_maker
from app.missions.flown.history import readable_report, remake_map
from app.missions.results.failure import explain, keep_trace
from app.missions.results.stage_clock import StageClock
from app.plug_ins import describe
from app.slam.in_flight.map_tally import read_tally

NEXT_MAP_DIR = ".next-map"
EARLIER_DIR = "earlier"
WRITING = "Writing the results"
_RESULTS = (MAP_DIR, MESH_FILE, CLOUD_FILE, POSES_FILE, JOURNEY_FILE, REPORT_PAGE, REPORT_FILE)
_BEYOND_FENCE_M = 3.0


def write_goto_results(
    folder: MissionFolder,
    journey: Journey,
    flights: Sequence[Summary],
    troubles: Sequence[str],
    stages: StageClock,
    back_ends: BackEnds,
    *,
    track_again: bool = False,
) -> Report:
    root, last = folder.root, flights[-1]
    _set_aside_earlier(root, len(flights))
    had_mesh = (old := readable_report(root)) is not None and old.triangles > 0 and (root / MESH_FILE).exists()
    report = _describe(journey, flights, troubles)
    if journey.sensing is Sensing.RIG:
        report = _with_rig_poses(report, last, root)
    else:
        try:
            sparse = _map_of(last, folder, stages, back_ends, track_again)
            write_poses(root / POSES_FILE, sparse.frame_poses)
            report = _with_map(report, sparse, folder)
            report = _with_model(report, sparse, journey, root, stages, back_ends)
        except Exception as error:  # The drone's flight is the result, and the mesh only comes with it.
            why = _why_no_mesh(error, root)
            if had_mesh:
                raise MeshpilotError(f"{why} The earlier mesh and its report are kept.") from error
            report = replace(report, warnings=(*report.warnings, why))
    stages(JobProgress("Drawing the report", 0.0))
    report = replace(report, seconds=stages.seconds())
    journey.save(root)
    report.save(root, draw_journey(journey))
    return report


def require_arrival(report: Report, root: Path, mend: str = "") -> Report:
    if report.status != "complete":
        raise MeshpilotError(f"The drone did not arrive. {report.warnings[0]} What was captured is in {root}. {mend}")
    return report


def _describe(journey: Journey, flights: Sequence[Summary], troubles: Sequence[str]) -> Report:
    last, takeoff, landed_m = flights[-1], journey.takeoff, journey.landed_m
    miss_m = None if landed_m is None else round(math.dist(landed_m[:2], journey.goal_m[:2]), 3)
    flown = round(journey.flown_m, 2), journey.flown_s, len(flights)
    earlier = [
        f"Flight {count} did not arrive. {each.ended.reason}" for count, each in enumerate(flights[:-1], start=1)
    ]
    lost = [f"The record lacks {last.lost_pictures} of its pictures. Copy it again."] if last.lost_pictures else []
    return Report(
        "complete" if last.ended.completed else "partial",
        frames=last.pictures,
        warnings=(*([] if last.ended.completed else [last.ended.reason]), *troubles, *lost, *earlier),
        origin=journey.gps or (Origin.at(takeoff) if takeoff else None),
        origin_source="gps" if journey.gps else "hand" if takeoff else None,
        goto=Trip(journey.goal_m, journey.sensing, journey.search, last.ended.completed, landed_m, miss_m, *flown),
    )


def _why_no_mesh(error: Exception, root: Path) -> str:
    if isinstance(error, MeshpilotError | OSError):
        return f"No mesh was made. {explain(error, root)}"
    line = f"No mesh was made. {describe(error)}."
    keep_trace(root, line, "".join(traceback.format_exception(error)))
    return line


def _set_aside_earlier(root: Path, flight: int) -> None:
    """Each flight has a map and results of its own."""
    old = readable_report(root)
    if old and old.goto and 0 < old.goto.flight < flight:
        kept = root / EARLIER_DIR / f"flight-{old.goto.flight}"
        kept.mkdir(parents=True, exist_ok=True)
        for name in _RESULTS:  # The report comes last, so that the next run finishes what a kill cut short.
            if (root / name).exists() and not (kept / name).exists():
                (root / name).rename(kept / name)


def _with_rig_poses(report: Report, flight: Summary, root: Path) -> Report:
    """Those of its front camera."""
    readings = (message for message in read_record(flight.folder) if isinstance(message, RigReading))
    poses = {str(index): level_camera(np.array(each.position_m), each.yaw_rad) for index, each in enumerate(readings)}
    write_poses(root / POSES_FILE, poses)
    return replace(report, frames_placed=len(poses), scale_source="gps")


def _map_of(
    flight: Summary, folder: MissionFolder, stages: StageClock, back_ends: BackEnds, track_again: bool
) -> SparseMap:
    """The one that the flight left, or else one tracked from its record."""
    if read_tally(next_dir := folder.root / NEXT_MAP_DIR).flights:
        shutil.rmtree(folder.map_dir, ignore_errors=True)
        next_dir.rename(folder.map_dir)
    shutil.rmtree(next_dir, ignore_errors=True)
    tally = read_tally(folder.map_dir)
    if track_again or not tally.flights or tally.next_picture <= flight.next_picture - flight.pictures:
        remake_map(folder.map_dir, [flight], back_ends.tracker, stages)
    if problem := read_tally(folder.map_dir).problem:
        raise MeshpilotError(problem)
    return SparseMap.load(folder.map_dir)


def _with_map(report: Report, sparse: SparseMap, folder: MissionFolder) -> Report:
    return replace(
        report,
        frames=sparse.frames,
        frames_placed=len(sparse.frame_poses),
        scale_source=sparse.scale_source,
        scale_doubt=sparse.scale_doubt,
        warnings=(*report.warnings, *sparse.warnings),
        keyframes=len(sparse.keyframes),
        reprojection_px=sparse.reprojection_px,
        origin=sparse.origin or report.origin,
        origin_source="gps" if sparse.origin else report.origin_source,
        tracker=read_maker(folder.map_dir).method,
    )


def _with_model(
    report: Report, sparse: SparseMap, journey: Journey, root: Path, stages: StageClock, back_ends: BackEnds
) -> Report:
    if sparse.scale_source is None:
        raise MeshpilotError("The flight ended before its map had a scale.")
    from app.missions.results.model import passed_model  # Slow to load, so not before it is needed.

    model = passed_model(sparse, Polygon(journey.fence_m).convex_hull.buffer(_BEYOND_FENCE_M), stages, back_ends)
    stages(JobProgress(WRITING, 0.0))
    write_mesh(root / MESH_FILE, model.mesh, note=f"meshpilot: {report.units}, y up")
    write_cloud(root / CLOUD_FILE, model.points, model.colours)
    warnings = tuple(dict.fromkeys([*report.warnings, *model.warnings]))
    report = replace(report, quality="live", points=len(model.points), depth=model.depth, warnings=warnings)
    return with_mesh(report, model.mesh, None)
