"""A scan's map becomes its result folder, after a flight or in a replay."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter
from shapely import Polygon

from app.errors import MeshpilotError
from app.formats.mission.folder import MissionFolder
from app.formats.record.flight_record import read_scan
from app.formats.record.summary import Summary
from app.formats.report.report_file import REPORT_PAGE, Method, Report, Trip
from app.formats.sites.bounds import rings_of
from app.geometry.aircraft import Aircraft
from app.geometry.geodesy import Origin, Takeoff
from app.geometry.scan_plan import ScanPlan
from app.mapping.sparse_map import SparseMap
from app.missions.back_ends.choice import BackEnds
from app.missions.back_ends.map_maker import read_maker
from app.missions.flown.history import report_status
from app.missions.results.stage_clock import StageClock
from app.slam.in_flight.map_tally import read_tally

_LEFT_OUT = "No picture of the last flight is in the model."


@dataclass(frozen=True)
class Site:
    """What results need to know of a scan besides its flights. The record keeps a copy."""

    plan: ScanPlan
    takeoff: Takeoff | None
    planner: Method | None = None

    def to_json(self) -> dict[str, Any]:
        plan = {field.name: getattr(self.plan, field.name) for field in fields(ScanPlan)} | {
            "region_m": rings_of(self.plan.region_m)[0],
            "drawn_fence_m": self.plan.drawn_fence_m and rings_of(self.plan.drawn_fence_m)[0],
            "no_fly_m": [rings_of(zone_m) for zone_m in self.plan.no_fly_m],
            "aircraft": asdict(self.plan.aircraft),
            "gps": self.plan.gps and asdict(self.plan.gps),
        }
        takeoff, planner = self.takeoff and asdict(self.takeoff), self.planner and asdict(self.planner)
        return {"plan": plan, "takeoff": takeoff, "planner": planner}

    @classmethod
    def from_json(cls, stored: Any) -> Site | None:
        try:
            plan = stored["plan"]
            shapes = {
                "region_m": Polygon(plan["region_m"]),
                "drawn_fence_m": Polygon(plan["drawn_fence_m"]) if plan.get("drawn_fence_m") else None,
                "no_fly_m": tuple(Polygon(outline, holes) for outline, *holes in plan.get("no_fly_m", ())),
                "aircraft": TypeAdapter(Aircraft).validate_python(plan["aircraft"]),
                "gps": plan["gps"] and Origin(**plan["gps"]),
            }
            planner = TypeAdapter(Method).validate_python(stored["planner"]) if stored.get("planner") else None
            return cls(ScanPlan(**plan | shapes), stored["takeoff"] and Takeoff(**stored["takeoff"]), planner)
        except (KeyError, TypeError, ValueError):
            return None

    @classmethod
    def of(cls, flights: Sequence[Summary]) -> Site | None:
        """As the last record that names it has it."""
        return next(filter(None, (cls.from_json(read_scan(each.folder)) for each in reversed(flights))), None)


def make_results(
    folder: MissionFolder,
    site: Site | None,
    flights: Sequence[Summary],
    warnings: Sequence[str],
    stages: StageClock,
    back_ends: BackEnds,
    *,
    quality: Literal["live", "final"],
    closed: bool,
    has_gaps: bool = False,
) -> Report:
    """The map must hold all of `flights`. With `has_gaps` it was made from less than they filmed."""
    if problem := read_tally(folder.map_dir).problem:
        raise MeshpilotError(problem)

    from app.missions.results.write import write_results  # Slow to load, so not before it is needed.

    sparse = SparseMap.load(folder.map_dir)
    in_metres = sparse.scale_source is not None  # If not, the map is in no mission frame, and the region means nothing.
    if in_metres and sparse.origin is None and site and (takeoff := site.takeoff):
        sparse = replace(sparse, origin=Origin(takeoff.longitude_deg, takeoff.latitude_deg, takeoff.heading_deg))
    earlier = [f"Flight {number} ended early. {each.ended.reason}" for number, each in enumerate(flights[:-1], start=1)]
    last = flights[-1]
    first_picture = last.next_picture - last.pictures
    left_out = last.pictures > 0 and all(int(name) < first_picture for name in sparse.frame_poses)
    return write_results(
        sparse,
        folder.root,
        quality=quality,
        plan=site.plan if site and in_metres else None,
        complete=last.ended.completed and in_metres and not (has_gaps or left_out),
        warnings=[*warnings, *earlier, *[_LEFT_OUT] * left_out],
        progress=stages,
        closed=closed,
        back_ends=back_ends,
        tracker=read_maker(folder.map_dir).method,
        planner=site.planner if site else None,
    )


def require_complete(report: Report, root: Path) -> Report:
    if report.status != "complete":
        raise MeshpilotError(f"The scan was flown, but its model is partial. {root / REPORT_PAGE} says why.")
    return report


def failure(root: Path, reasons: Sequence[str], frames: int, goto: Trip | None = None) -> MeshpilotError:
    """Writes the `failed` report, unless an earlier run left a model, and returns the error to raise."""
    reason = " ".join(reasons)
    if report_status(root) in (None, "failed"):
        with suppress(OSError):  # A full disk must not hide the reason.
            Report("failed", frames=frames, warnings=(reason,), goto=goto).save(root)
    return MeshpilotError(reason)


def explain(error: MeshpilotError | OSError, root: Path) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"The results could not be made in {error.filename or root}: {error.strerror}."
    return str(error)
