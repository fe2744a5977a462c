"""The terminal's last line after a flight that went well."""

from pathlib import Path

from app.formats.report import REPORT_PAGE, Report


def last_line(report: Report, root: Path) -> str:
    if trip := report.goto:
        return f"Arrived after {trip.flown_m:.1f} m and {trip.flown_s:.0f} s. Open {root / REPORT_PAGE}"
    return f"Placed {report.frames_placed} of {report.frames} frames. Open {root / REPORT_PAGE}"
