"""What a client must be told with a model: how far to trust its size, and how its drawings lie."""

import json
import math
from contextlib import suppress
from pathlib import Path

from app.drones.urls import is_simulated
from app.formats.mission.edits import Edits
from app.formats.mission.folder import JOB_FILE
from app.formats.report.page import SCALE_SOURCES, scale_margin
from app.formats.report.report_file import Report
from app.missions.export.squaring import Squaring

_SQUARED_TO = {
    "walls": "Drawn square to the model's walls",
    "user": "Drawn at a chosen angle",
    "north": "The model has no square walls, so it is drawn to the compass",
    "axes": "The model has no square walls, so it is drawn to its own axes",
}


def scale_statement(report: Report, edits: Edits) -> str:
    if report.scale_source is None:
        return "This model has no scale. Its shape holds, but its size is arbitrary."
    source = f"a taped length of {edits.tape.length_m:g} m" if edits.tape else SCALE_SOURCES[report.scale_source]
    if report.scale_doubt is None:
        return f"Scale from {source}. Its uncertainty was not estimated."
    margin = scale_margin(report.scale_doubt).replace(" %", "\N{NO-BREAK SPACE}%")
    return f"Scale from {source}. Any length is uncertain by {margin}."


def cautions(folder: Path, report: Report, edits: Edits) -> list[str]:
    lines = {
        "A simulated scene, not a real one.": _was_simulated(folder),
        "The mission ended with a partial model.": report.status == "partial",
        "The model is cropped.": edits.crop is not None,
    }
    return [line for line, holds in lines.items() if holds]


def _was_simulated(folder: Path) -> bool:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):  # An import names no drone.
        return is_simulated(str(json.loads((folder / JOB_FILE).read_bytes())["job"]["drone"]))
    return False


def drawing_notes(squaring: Squaring, north_rad: float | None, report: Report) -> list[str]:
    turn_deg = math.degrees(math.remainder(squaring.turn_rad, math.tau))
    way = "anticlockwise" if turn_deg > 0 else "clockwise"
    runs = f"{abs(turn_deg):.1f}° {way} of" if round(turn_deg, 1) else "along"
    notes = [f"{_SQUARED_TO[squaring.squared_to]}: the front runs {runs} the model's x axis."]
    if north_rad is None:
        notes.append("North is not known.")
    else:
        source = "was set by hand, to about 15°" if report.origin_source == "hand" else "is from GPS"
        notes.append(f"The top of the plan faces {round(math.degrees(north_rad) - 90) % 360}°. North {source}.")
    if report.scale_source and squaring.clear_of_ground is not None:
        notes.append(
            f"Dimensions are overall, of all that stands over {squaring.clear_of_ground:.2f}\N{NO-BREAK SPACE}m high, "
            "or of what a section cuts. Heights are above the ground round it."
        )
    elif report.scale_source:
        notes.append("Dimensions are overall, or of what a section cuts. The ground is taken as the lowest point.")
    return notes
