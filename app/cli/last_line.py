"""The terminal's last line after a flight that went well."""

from pathlib import Path

from app.formats.report import REPORT_PAGE, Report
from app.geometry.goto_plan import Sensing


def last_line(report: Report, root: Path) -> str:
    if trip := report.goto:
        no_mesh = " No mesh could be made." if trip.sensing is Sensing.CAMERA and not report.triangles else ""
        return f"Arrived after {trip.flown_m:.1f} m and {trip.flown_s:.0f} s.{no_mesh} Open {root / REPORT_PAGE}"
    return f"Placed {report.frames_placed} of {report.frames} frames. Open {root / REPORT_PAGE}"
