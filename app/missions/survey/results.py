"""A survey's folder becomes its results: buildings.geojson, routes.geojson and the report."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from app.errors import MeshpilotError
from app.formats.report.report_file import DroneTally, Report, SurveyTally
from app.formats.report.survey_backdrop import Backdrop
from app.formats.report.survey_map import draw_survey
from app.formats.routes import ROUTES_FILE, write_routes
from app.formats.survey.folder import SurveyFolder
from app.formats.survey.state import FlightLog, Setup, Stint
from app.geometry.arrays import Floats
from app.geometry.buildings import SURE
from app.geometry.geodesy import Origin
from app.geometry.paths import lengths_along_m
from app.geometry.survey_plan import Route
from app.messages import JobProgress
from app.missions.results.stage_clock import StageClock
from app.missions.survey.check import SurveyPreview, reach_warnings
from app.missions.survey.findings import Findings
from app.missions.survey.ledger import Ledger
from app.planning.survey import route_seconds

WRITING = "Writing the results"
_FLY_ON = "To fly the rest, fit charged batteries, and run the same command."
_CUT_OFF = "The record stops before its landing"


def keep_flight(folder: SurveyFolder, setup: Setup, flight: int, log: FlightLog, ahead_m: Mapping[int, Floats]) -> None:
    """In flight. Each drone's route is the way that it has flown, and then the way that it means to."""
    folder.save_log(flight, log)
    routes = []
    for route in map(_route_of, log.stints):
        rest_m = np.vstack([route.points_m[-1:], ahead_m.get(route.drone, np.empty((0, 3)))])
        points_m, seconds = np.vstack([route.points_m[:-1], rest_m]), route.seconds + route_seconds(setup.plan, rest_m)
        routes.append(Route(route.drone, points_m, min(seconds, max(setup.plan.budget_s, route.seconds))))
    with suppress(PermissionError):  # On Windows, while a GIS has the file open.
        write_routes(folder.root / ROUTES_FILE, routes, setup.plan, setup.frame)


def write_plan(findings: Findings, preview: SurveyPreview, stages: StageClock) -> Report:
    ledger = _ledger(findings, stages)
    write_routes(findings.folder.root / ROUTES_FILE, preview.routes, findings.plan, findings.frame)
    drones = [
        DroneTally(
            route.drone, 0, round(float(route.points_m[:, 2].max()), 1), round(route.seconds, 1), _length_m(route)
        )
        for route in preview.routes
    ]
    left = ledger.wanted - {cell for route in preview.routes for cell in route.cells}
    report = Report("complete", warnings=(*preview.warnings, *preview.notes))
    return _save(report, findings, ledger, preview.routes, left, drones, stages)


def write_flown(findings: Findings, troubles: Sequence[str], pictures: int, stages: StageClock) -> Report:
    """It is partial if work is left because a drone dropped out. If only the time ran out, it is as was asked."""
    ledger, logs = _ledger(findings, stages), findings.folder.logs()
    last = logs[-1].stints
    write_routes(findings.folder.root / ROUTES_FILE, list(map(_route_of, last)), findings.plan, findings.frame)
    stints = [(flight, stint) for flight, log in enumerate(logs, start=1) for stint in log.stints]
    drones = [
        DroneTally(stint.drone, flight, stint.height_m, stint.seconds, _length_m(_route_of(stint)), _trouble(stint))
        for flight, stint in stints
    ]
    dropped = [f"Drone {stint.drone} dropped out. {_trouble(stint)}" for stint in last if _trouble(stint)]
    left, unreachable = ledger.wanted, findings.setup.scope.unreachable
    rest = [f"{len(left):,} of the {len(ledger.worthy):,} cells that want a close look have had none."] * bool(left)
    report = Report(
        "partial" if dropped and left and logs[-1].has_work_left else "complete",
        frames=max(pictures, findings.looks),
        frames_placed=findings.looks,
        warnings=tuple(dict.fromkeys([*dropped, *troubles, *rest, *reach_warnings(ledger, unreachable)])),
    )
    return _save(report, findings, ledger, [_route_of(stint) for _, stint in stints], left, drones, stages)


def require_flown(report: Report, folder: SurveyFolder) -> Report:
    if report.status != "complete":
        raise MeshpilotError(
            f"The survey ended early. {report.warnings[0]} What was found is in {folder.root}. {_FLY_ON}"
        )
    return report


def _ledger(findings: Findings, stages: StageClock) -> Ledger:
    stages(JobProgress(WRITING, 0.0))
    return Ledger(findings.plan, findings.publish(), findings.setup.scope.unreachable)


def _save(
    report: Report,
    findings: Findings,
    ledger: Ledger,
    routes: Sequence[Route],
    left: frozenset[int],
    drones: Sequence[DroneTally],
    stages: StageClock,
) -> Report:
    plan, frame, buildings_m, wanted = findings.plan, findings.frame, ledger.spotted.buildings, len(ledger.worthy)
    found = len(buildings_m), sum(building.confidence >= SURE for building in buildings_m)
    cells = len(plan.grid), wanted, len(left)
    tally = SurveyTally(drones[0].flight > 0, round(plan.area_m.area, 1), plan.budget_s, *found, *cells, tuple(drones))
    has_gps = bool(findings.folder.mounts(drones[-1].flight))
    report = replace(
        report,
        scale_source="range" if tally.is_flown and not has_gps else "gps",
        coverage=round(1 - len(left) / wanted, 4) if wanted else 1.0,
        origin=Origin.at(frame),
        origin_source="gps" if has_gps else "hand",
        seconds=stages.seconds(),
        survey=tally,
    )
    backdrop = Backdrop(findings.folder.backdrop_path, plan, frame)
    report.save(findings.folder.root, draw_survey(backdrop, plan, buildings_m, routes, ledger.spotted.glanced, left))
    return report


def _route_of(stint: Stint) -> Route:
    return Route(stint.drone, np.array(stint.track_m), stint.seconds)


def _length_m(route: Route) -> float:
    return round(float(lengths_along_m(route.points_m[:, :2])[-1]), 1)


def _trouble(stint: Stint) -> str | None:
    trouble = stint.trouble if stint.is_down else _CUT_OFF
    return trouble and f"{trouble.rstrip('.')}."
