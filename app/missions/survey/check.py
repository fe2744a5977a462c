"""Lays a survey out and plans it, with no file and no drone. It refuses one that cannot be flown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from app.errors import BadInput
from app.flight.fleet.berths import Berth, Pad, assign_berths
from app.formats.sites.scan_site import faults_on_map
from app.formats.sites.survey_site import SurveySite
from app.formats.survey.state import Scope, Setup
from app.geometry.buildings import Building
from app.geometry.geodesy import Takeoff
from app.geometry.survey_plan import Route, SurveyPlan
from app.messages.survey import Spotted
from app.missions.survey.coordinator import wants_high_pass
from app.missions.survey.hand import member_at_rest
from app.missions.survey.job import SurveyJob
from app.missions.survey.ledger import Ledger
from app.missions.survey.pads import check_near, chosen_frame, presumed_pads
from app.planning.survey import check_survey, overview_routes, plan_routes, unreachable_cells
from app.planning.survey.overview import TIME_SHARE

_GUESSED = (
    "No take-off point was given, so the routes start from the area's edge, at longitude {:.6f}, latitude {:.6f}."
)
_HIGH_PASS = "No buildings are known yet, so these routes are the high pass that finds them."
_SWEEP = "No buildings are known in the area, so the routes sweep all of it."
_TOO_SHORT = "In {:g} minutes no drone can climb, look and come home. Give more minutes, fly lower, or take off nearer."
BESIDE_M = 30.0  # So near to the area, a building may be in the pictures.
_TELLOS = "A Tello cannot look down. It films along its route near its pad, and finds no buildings."


@dataclass(frozen=True)
class Layout:
    setup: Setup
    berths: tuple[Berth, ...]


@dataclass(frozen=True)
class SurveyPreview:
    layout: Layout
    buildings_m: tuple[Building, ...]
    routes: list[Route]
    is_high_pass: bool
    share: float  # Of the cells that want a look, those that the routes give one.
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def takeoff(self) -> Takeoff:
        """The frame of the plan and the routes."""
        return self.layout.setup.frame

    @property
    def plan(self) -> SurveyPlan:
        return self.layout.setup.plan


def lay_out(job: SurveyJob, frame: Takeoff, pads: Sequence[Pad]) -> Layout:
    """Raises BadInput, with the `place` at fault where there is one."""
    site = job.site.seen_from(frame)
    check_near(site, pads)
    plan = job.plan(site, [pad.place_m for pad in pads])
    with faults_on_map(frame):
        berths = assign_berths(plan, pads)
        members = [member_at_rest(berth, plan.budget_s) for berth in berths]
        check_survey(plan, members)
    return Layout(Setup(frame, plan, Scope(job.is_mapped, tuple(unreachable_cells(plan, members)))), berths)


def preview_survey(job: SurveyJob) -> SurveyPreview:
    """The routes that it would start with. A picture's buildings count only if they are in the job."""
    given_deg = given_buildings(job) or ()
    frame = chosen_frame(job, given_deg)
    layout = lay_out(job, frame, presumed_pads(job, frame))
    glanced = frozenset(range(len(layout.setup.plan.grid)) if job.is_mapped else ())
    known = Spotted(tuple(building.moved(frame.to_mission) for building in given_deg), glanced, frozenset())
    return preview_from(job, layout, known)


def preview_from(job: SurveyJob, layout: Layout, known: Spotted) -> SurveyPreview:
    plan, frame, unreachable = layout.setup.plan, layout.setup.frame, layout.setup.scope.unreachable
    ledger = Ledger(plan, known, unreachable)
    members = [member_at_rest(berth, plan.budget_s) for berth in layout.berths]
    if is_high := wants_high_pass(plan, layout.berths, ledger.unseen):
        time_share = TIME_SHARE if job.urls else 1.0  # A survey that is only planned has no second pass.
        routes = overview_routes(plan, members, done=known.glanced, time_share=time_share)
    else:
        routes = plan_routes(plan, known.buildings, members, ledger.done, ledger.unseen)
    wanted, routed = ledger.wanted, {cell for route in routes for cell in route.cells}
    if wanted and not routed:
        raise BadInput(_TOO_SHORT.format(job.minutes))
    share = len(wanted & routed) / len(wanted) if wanted else 1.0
    notes = [_GUESSED.format(frame.longitude_deg, frame.latitude_deg)] * (not (job.site.takeoffs or job.urls))
    notes += [_HIGH_PASS] if is_high else [_SWEEP] * (not ledger.gains.any())
    warnings = [_TELLOS] * (not all(kind.capabilities.gps for kind in job.kinds))
    warnings += reach_warnings(ledger, unreachable)
    if share < 1:
        what = "of the area" if is_high or not ledger.gains.any() else "of the cells that want a look"
        warnings.append(f"In {job.minutes:g} minutes the routes reach {int(100 * share)} % {what}.")
    said = (*job.site.notes, *notes), (*job.site.warnings, *warnings)
    return SurveyPreview(layout, known.buildings, routes, is_high, share, *said)


def given_buildings(job: SurveyJob) -> list[Building] | None:
    """The user's own, as far as they matter."""
    if job.buildings_deg is None:
        return None
    near_deg = buildings_near(job.site, job.buildings_deg)
    if job.buildings_deg and not near_deg:
        count = len(job.buildings_deg)
        raise BadInput(f"None of the {count:,} buildings lies in the area. Give those of this place, longitude first.")
    return near_deg


def buildings_near(site: SurveySite, buildings_deg: Sequence[Building]) -> list[Building]:
    outlines_m = shapely.transform(np.array([each.outline for each in buildings_deg], object), site.frame.to_mission)
    return [buildings_deg[int(index)] for index in np.flatnonzero(shapely.dwithin(site.area_m, outlines_m, BESIDE_M))]


def reach_warnings(ledger: Ledger, unreachable: Sequence[int]) -> list[str]:
    built_on = int((ledger.gains[list(unreachable)] > 0).sum())
    some = f", {built_on:,} of them with buildings" if built_on else ""
    warning = f"No drone can reach {len(unreachable):,} of the area's {len(ledger.gains):,} cells{some}."
    return [warning] if unreachable else []
