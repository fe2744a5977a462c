"""The terminal's last line after a flight that went well."""

from pathlib import Path

from app.formats.report.report_file import REPORT_PAGE, Report
from app.geometry.goto_plan import Sensing


def last_line(report: Report, root: Path) -> str:
    if tally := report.survey:
        did = "Looked closely at" if tally.is_flown else "The routes reach"
        cells = f"{did} {tally.cells_wanted - tally.cells_left:,} of the {tally.cells_wanted:,} cells that want a look"
        doubtful = f", and {tally.buildings - tally.sure:,} doubtful" if tally.buildings > tally.sure else ""
        return f"Buildings: {tally.sure:,}{doubtful}. {cells}. Open {root / REPORT_PAGE}"
    if trip := report.goto:
        no_mesh = " No mesh could be made." if trip.sensing is Sensing.CAMERA and not report.triangles else ""
        return f"Arrived after {trip.flown_m:.1f} m and {trip.flown_s:.0f} s.{no_mesh} Open {root / REPORT_PAGE}"
    return f"Placed {report.frames_placed} of {report.frames} frames. Open {root / REPORT_PAGE}"
