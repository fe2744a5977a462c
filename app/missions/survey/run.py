"""The survey: find the buildings of a picture if there is one, then plan, or fly and make the results."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from app.errors import MeshpilotError
from app.formats.aerial.part import AerialPart
from app.formats.aerial.picture import Aerial, open_aerial
from app.formats.mission.folder import claim
from app.formats.report.report_file import Report, SurveyTally
from app.formats.report.survey_backdrop import Backdrop
from app.formats.survey.corrections import CORRECTIONS_FILE
from app.formats.survey.folder import SurveyFolder
from app.geometry.buildings import Building
from app.geometry.geodesy import Takeoff
from app.messages import JobProgress
from app.missions.flown.history import readable_report
from app.missions.flying.run import Console, FleetOpener, open_mission
from app.missions.flying.stages import NextFlight
from app.missions.picture_jobs.building_search import find_buildings
from app.missions.results.stage_clock import StageClock
from app.missions.survey.check import (
    BESIDE_M,
    Layout,
    SurveyPreview,
    buildings_near,
    given_buildings,
    lay_out,
    preview_from,
)
from app.missions.survey.findings import Findings
from app.missions.survey.history import pictures_filmed
from app.missions.survey.job import SurveyJob
from app.missions.survey.ledger import Ledger
from app.missions.survey.pads import chosen_frame, presumed_pads
from app.missions.survey.results import WRITING, require_flown, write_flown, write_plan
from app.missions.survey.stages import survey_builders
from app.runtime.cluster import open_cluster
from app.tasks import TaskMap

_SEARCHING, _PLANNING = "Looking for buildings", "Planning"
_SPARE = "is a spare, and may take off at any time"
_BACKDROP_PX = 1280

Cluster = Callable[[], AbstractContextManager[TaskMap]]  # It is opened only if there is a picture to search.
_LOCAL: Cluster = partial(open_cluster, None)


def plan_survey(
    job: SurveyJob, out_dir: Path, console: Console, inputs: Collection[str] = (), cluster: Cluster = _LOCAL
) -> Report:
    """`inputs` are the user's files that may lie in the folder."""
    _check(job)
    with claim(out_dir, job.identity, [*inputs, CORRECTIONS_FILE]):
        stages = StageClock(console.show)
        findings, preview = _prepare(job, SurveyFolder(out_dir), stages, cluster)
        _announce(preview, console)
        return write_plan(findings, preview, stages)


def fly_survey(
    job: SurveyJob,
    out_dir: Path,
    open_fleet: Callable[[Layout], FleetOpener],
    console: Console,
    inputs: Collection[str] = (),
    cluster: Cluster = _LOCAL,
) -> Report:
    """Flies what is left of this job in this folder. `open_fleet` is told how to set out simulated drones."""
    _check(job)
    folder = SurveyFolder(out_dir)
    with open_mission(out_dir, job.identity, job.urls, console, inputs=[*inputs, CORRECTIONS_FILE]) as mission:
        findings, preview = _prepare(job, folder, StageClock(console.show), cluster)
        earlier, known, troubles = len(folder.logs()), findings.publish(), list[str]()
        left = Ledger(findings.plan, known, findings.setup.scope.unreachable).wanted
        if will_fly := bool(left or not earlier):
            if earlier:
                console.say(f"Cells that still want a look after flight {earlier}: {len(left):,}.")
            _announce(preview, console)
            mission.confirm(again=bool(earlier))
        else:
            console.say("This survey is flown. Making its results again, without flying.")
        with mission.at_desk() as (desk, stages):
            if will_fly:
                flight = NextFlight(mission.folder.map_dir, mission.clear_for_flight(earlier + 1), 0)
                builders = partial(survey_builders, job, folder, known, flight)
                drones = partial(open_fleet(preview.layout), earlier)
                try:
                    troubles = mission.fly_fleet(flight, builders, drones, desk, stages, WRITING, kinds=job.kinds)
                except MeshpilotError:
                    _mark_as_survey(out_dir)
                    raise
            report = write_flown(Findings(folder), [*troubles, *job.site.warnings], pictures_filmed(folder), stages)
    return require_flown(report, folder)


def _check(job: SurveyJob) -> None:
    """Before the folder is claimed, so that the mended command may use it."""
    frame = chosen_frame(job, given_buildings(job) or ())
    lay_out(job, frame, presumed_pads(job, frame))


def _prepare(
    job: SurveyJob, folder: SurveyFolder, stages: StageClock, cluster: Cluster
) -> tuple[Findings, SurveyPreview]:
    known_deg = folder.known_deg()
    if known_deg is None and job.is_mapped:
        given_deg = given_buildings(job)
        folder.save_known(known_deg := _detected(job, stages, cluster) if given_deg is None else given_deg)
    stages(JobProgress(_PLANNING, 0.0))
    if has_flown := bool(folder.logs()):
        setup = folder.setup()
        layout = replace(lay_out(job, setup.frame, presumed_pads(job, setup.frame)), setup=setup)
    else:
        frame = chosen_frame(job, known_deg or ())
        layout = lay_out(job, frame, presumed_pads(job, frame))
        folder.save_setup(layout.setup)
    findings = Findings(folder)
    if not has_flown:
        _lay_picture(findings, job.picture)
    return findings, preview_from(job, layout, findings.publish())


def _detected(job: SurveyJob, stages: StageClock, cluster: Cluster) -> list[Building]:
    assert job.picture is not None
    stages(JobProgress(_SEARCHING, 0.0))
    with open_aerial(job.picture) as whole, cluster() as task_map:
        aerial = _part_round(whole, job.site.frame, job.site.area_m)
        found = find_buildings(aerial, job.weights, task_map, lambda share: stages(JobProgress(_SEARCHING, share)))
        return buildings_near(job.site, [building.moved(aerial.to_earth) for building in found])


def _lay_picture(findings: Findings, picture: Path | None) -> None:
    findings.folder.backdrop_path.unlink(missing_ok=True)
    if picture is not None:
        backdrop = Backdrop(findings.folder.backdrop_path, findings.plan, findings.frame)
        with open_aerial(picture) as whole:
            aerial = _part_round(whole, findings.frame, findings.plan.area_m)
            corners_deg = aerial.to_earth(np.array([(0.0, 0.0), (1, 0), (1, 1), (0, 1)]) * aerial.size_px)
            backdrop.lay(aerial.preview(_BACKDROP_PX), findings.frame.to_mission(corners_deg))
        backdrop.save()


def _part_round(whole: Aerial, frame: Takeoff, area_m: shapely.Polygon) -> Aerial:
    return AerialPart(whole, frame, shapely.get_coordinates(area_m.convex_hull.buffer(BESIDE_M, quad_segs=2)))


def _announce(preview: SurveyPreview, console: Console) -> None:
    for line in (*preview.notes, *(f"Warning: {warning}" for warning in preview.warnings)):
        console.say(line)
    for route in preview.routes:
        work = f"{len(route.cells):,} cells from {route.points_m[:, 2].max():.0f} m, in {route.seconds:.0f} s"
        console.say(f"Drone {route.drone}: {work}." if route.cells else f"Drone {route.drone} {_SPARE}.")


def _mark_as_survey(root: Path) -> None:
    """The runner's report of a failure does not know the mission's kind."""
    if (report := readable_report(root)) and report.status == "failed":
        replace(report, survey=SurveyTally(is_flown=True)).save(root)
