"""The measurements as CSV that Excel opens as it is."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

_COLUMNS = ("Name", "Kind", "Value", "Uncertainty (± 2 standard deviations)", "Unit", "Points (x y z)", "Note")
_FORMULA_STARTS = tuple("=+-@\N{FULLWIDTH EQUALS SIGN}\N{FULLWIDTH PLUS SIGN}")


def write_measurement_table(path: Path, measurements: Iterable[Mapping[str, Any]]) -> None:
    """Without the byte order mark, Excel reads UTF-8 as the system's code page."""
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        table.writerow(_COLUMNS)
        for each in measurements:
            figures = (float(f"{each[name]:.{digits}g}") for name, digits in (("value", 6), ("doubt", 2)))
            points = " ".join("({:z.4f} {:z.4f} {:z.4f})".format(*point) for point in each["points"])
            unit = each["unit"] or "no scale"
            table.writerow([_as_text(each["name"]), each["kind"], *figures, unit, points, _as_text(each["note"] or "")])


def _as_text(text: str) -> str:
    """Quotes do not stop a spreadsheet from running a formula. An apostrophe does."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
