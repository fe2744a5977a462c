"""A report as one page that needs no other file: a few traffic lights, pictures, advice, then the details."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import jinja2

from app.formats.report.plan import ReportPictures
from app.geometry.goto_plan import ARRIVED_M, Sensing

if TYPE_CHECKING:
    from app.formats.report.report_file import Report, SurveyTally, Trip

Light = Literal["good", "check", "poor"]

GOOD_ORBIT_GAP_DEG = 30
GOOD_HEIGHT_SPREAD_DEG = 10
GOOD_BLURRED_SHARE = 0.2

_MOVE_SLOWLY = "Move more slowly, in even light, and keep textured things in view."
_KEEP_TRACK = "Fly in even light, over textured ground, with the laptop near the drone."

SCALE_SOURCES = {
    "range": "the drone's downward range finder",
    "odometry": "the drone's own height readings",
    "gps": "GPS",
    "marker": "a marker of known size",
    "distance": "a distance that you gave",
}


def scale_margin(doubt: float) -> str:
    """A report stores one standard deviation. People are shown two, as with every measurement."""
    return f"±{200 * doubt:.{2 if doubt < 0.005 else 1}f} % (two standard deviations)"


@dataclass(frozen=True)
class Check:
    name: str
    light: Light
    value: str
    threshold: str
    remedy: str  # Shown unless the light is good.


def render_page(report: Report, pictures: ReportPictures | None = None) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("app.formats.report", ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters["jpeg_url"] = lambda jpeg: f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    kind = "survey_" if report.survey else "goto_" if report.goto else ""
    page = pages.get_template(f"{kind}report.html")
    return page.render(report=report, checks=checks(report), pictures=pictures)


def checks(report: Report) -> list[Check]:
    if report.status == "failed":
        return []
    if report.survey:
        return _survey(report.survey)
    if report.goto:
        tracked = report.goto.sensing is Sensing.CAMERA and report.frames > 0
        return [_arrival(report.goto), *([_frames_placed(report, _KEEP_TRACK), _scale(report)] if tracked else [])]
    judges = (_frames_placed, _reprojection, _sharpness, _orbit, _heights, _coverage, _filled, _scale)
    return [check for judge in judges if (check := judge(report))]


def _light(good: bool, fair: bool) -> Light:
    return "good" if good else "check" if fair else "poor"


def _arrival(trip: Trip) -> Check:
    return Check(
        "Arrival",
        "good" if trip.arrived else "poor",
        "Not known where it landed" if trip.miss_m is None else f"Landed {trip.miss_m:.1f} m from the goal",
        f"within {ARRIVED_M:g} m",
        "Mend the cause, carry the drone back, and fly again.",
    )


def _survey(tally: SurveyTally) -> list[Check]:
    done, troubled = tally.cells_wanted - tally.cells_left, sum(bool(each.trouble) for each in tally.drones)
    cells = Check(
        "Cells seen closely" if tally.is_flown else "Cells on a route",
        _light(not tally.cells_left, done >= tally.cells_left),
        f"{done:,} of the {tally.cells_wanted:,} that want a look",
        "all",
        "Fit charged batteries, and run the same command." if tally.is_flown else "Give more minutes, or more drones.",
    )
    dropped = f"{troubled} of {len(tally.drones)} dropped out"
    drones = Check(
        "Drones", _light(not troubled, True), dropped, "none", "Mend the cause before that drone flies again."
    )
    return [cells, drones] if tally.is_flown else [cells]


def _frames_placed(report: Report, remedy: str = _MOVE_SLOWLY) -> Check:
    share = report.frames_placed / max(report.frames, 1)
    return Check(
        "Frames placed",
        _light(share >= 0.9, share >= 0.6),
        f"{report.frames_placed:,} of {report.frames:,} ({int(share * 100)} %)",
        "at least 90 %",
        remedy,
    )


def _reprojection(report: Report) -> Check | None:
    if report.reprojection_px is None:
        return None
    return Check(
        "Reprojection error",
        _light(report.reprojection_px <= 1, report.reprojection_px <= 2),
        f"{report.reprojection_px:.2f} px",
        "at most 1 px",
        "Avoid blur, zooming and moving things, and check the camera's calibration.",
    )


def _coverage(report: Report) -> Check | None:
    if report.coverage is None:
        return None
    return Check(
        "Coverage",
        _light(report.coverage >= 0.8, report.coverage >= 0.5),
        f"{int(report.coverage * 100)} % of the target",
        "at least 80 %",
        "Film what the coverage shows in orange, from another height or side.",
    )


def _sharpness(report: Report) -> Check | None:
    if (share := report.filming.blurred_share) is None:
        return None
    return Check(
        "Blur",
        _light(share <= GOOD_BLURRED_SHARE, share <= 0.6),
        f"{share * 100:.0f} % of sampled keyframes",
        f"at most {GOOD_BLURRED_SHARE * 100:.0f} %",
        "Move and turn more slowly, or film in more light.",
    )


def _orbit(report: Report) -> Check | None:
    if (gap_deg := report.filming.orbit_gap_deg) is None:
        return None
    return Check(
        "Gap in the orbit",
        _light(gap_deg <= GOOD_ORBIT_GAP_DEG, True),  # Never poor: a facade cannot be circled.
        f"{gap_deg:.0f}°",
        f"at most {GOOD_ORBIT_GAP_DEG}°",
        "Go all the way round, if the far side matters.",
    )


def _heights(report: Report) -> Check | None:
    if (spread_deg := report.filming.height_spread_deg) is None:
        return None
    return Check(
        "Range of heights",
        _light(spread_deg >= GOOD_HEIGHT_SPREAD_DEG, True),
        f"{spread_deg:.0f}°",
        f"at least {GOOD_HEIGHT_SPREAD_DEG}°",
        "Add a ring at another height.",
    )


def _filled(report: Report) -> Check | None:
    if (share := report.filled_share) is None:
        return None
    return Check(
        "Filled surface",
        _light(share <= 0.5, share <= 0.75),  # The underside is always filled, and may be nearly half.
        f"{share * 100:.0f} % of the area",
        "at most 50 %",
        "The plain grey-blue faces are a guess. Film those parts before you measure them.",
    )


def _scale(report: Report) -> Check:
    threshold = "a source, within 6 %"
    if report.scale_source is None:
        remedy = "The shape holds, but its size is arbitrary. Tape one length on it to give it a scale."
        return Check("Scale", "check", "No scale", threshold, remedy)
    doubt = report.scale_doubt
    return Check(
        "Scale",
        "good" if doubt is None else _light(doubt <= 0.03, doubt <= 0.1),
        f"From {SCALE_SOURCES[report.scale_source]}"
        + (", error not estimated" if doubt is None else f", {scale_margin(doubt)}"),
        threshold,
        "Tape a known length before you measure.",
    )
