"""A report as one page that needs no other file: a few traffic lights, then the details."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import jinja2

if TYPE_CHECKING:
    from app.formats.report import Report

Light = Literal["good", "check", "poor"]

_SCALE_SOURCES = {
    "range": "the drone's downward range finder",
    "odometry": "the drone's own speed readings",
    "gps": "GPS",
    "marker": "a marker of known size",
    "distance": "a distance that you gave",
}


@dataclass(frozen=True)
class Check:
    name: str
    light: Light
    value: str
    threshold: str
    remedy: str  # Shown unless the light is good.


def render_page(report: Report) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("app.formats", ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return pages.get_template("report.html").render(report=report, checks=checks(report))


def checks(report: Report) -> list[Check]:
    if report.status == "failed":
        return []
    found = [_frames_placed(report), _reprojection(report), _coverage(report), _scale(report)]
    return [check for check in found if check]


def _light(good: bool, fair: bool) -> Light:
    return "good" if good else "check" if fair else "poor"


def _frames_placed(report: Report) -> Check:
    share = report.frames_placed / max(report.frames, 1)
    return Check(
        "Frames placed",
        _light(share >= 0.9, share >= 0.6),
        f"{report.frames_placed:,} of {report.frames:,} ({int(share * 100)} %)",
        "at least 90 %",
        "Move more slowly, in even light, and keep textured things in view.",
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
        "What was not seen is left open. Scan again from another height or side.",
    )


def _scale(report: Report) -> Check:
    return Check(
        "Scale",
        "good" if report.scale_source else "check",
        f"From {_SCALE_SOURCES[report.scale_source]}" if report.scale_source else "No scale",
        "a measured source",
        "The shape holds, but its size is arbitrary. Compare with a known length before you measure.",
    )
