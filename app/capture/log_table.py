"""The columns of a telemetry CSV, however a logger or a spreadsheet wrote them."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from app.capture.sidecars import read_sidecar
from app.errors import BadInput
from app.geometry.arrays import Floats

_HEADER_WITHIN_LINES = 30
_MOST_LINES, _MOST_COLUMNS = 1_000_000, 1000
_LARGEST = 1e20  # Past any clock in nanoseconds. Loggers write 3.4e38 for a missing value.
_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,.])\d{3}(?:\1\d{3})*(?:(?!\1)[,.]\d+)?")


@dataclass(frozen=True)
class Table:
    path: Path
    names: tuple[str, ...]  # In lower case, with words joined by underscores: "Height (cm)" is height_cm.
    rows: dict[int, list[str]]  # By line number.

    def numbers(self, name: str) -> Floats:
        """NaN where a cell is empty. Dates and times of day become seconds."""
        column = self.names.index(name)
        cells = {line: row[column] if column < len(row) else "" for line, row in self.rows.items()}
        cells = {line: cell.strip().lstrip("'").replace("\N{MINUS SIGN}", "-") for line, cell in cells.items()}
        separator = _thousands_separator(list(cells.values()))
        values = []
        for line, cell in cells.items():
            try:
                values.append(_number(cell.replace(separator, "")))
            except ValueError:
                raise BadInput(f'Line {line} of {self.path} has "{cell[:30]}" as {name}. Write a number.') from None
        return np.where(np.abs(values) < _LARGEST, values, np.nan)


def read_table(path: Path, is_key: re.Pattern[str]) -> Table | None:
    """The header is the first line that has a column whose name `is_key`. None if no line has."""
    lines = read_sidecar(path).split("\n", _MOST_LINES + 1)
    if len(lines) > _MOST_LINES + 1:
        raise BadInput(f"{path} is past the limit of {_MOST_LINES:,} lines. Cut it to the time of the video.")
    try:
        for start, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
            delimiter = max(",;\t|", key=line.count)
            if line.count(delimiter) >= _MOST_COLUMNS:
                raise BadInput(f"{path} is past the limit of {_MOST_COLUMNS:,} columns. Export only times and heights.")
            names = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if len(names) > 1 and any(map(is_key.fullmatch, names)):
                return Table(path, names, _rows(path, lines, start + 1, delimiter, names))
    except csv.Error as error:
        raise BadInput(f"{path} is not a CSV file: {error}. Export the log again.") from error
    return None


def _rows(path: Path, lines: list[str], first: int, delimiter: str, names: tuple[str, ...]) -> dict[int, list[str]]:
    rows = {}
    reader = csv.reader(lines[first:], delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        line = first + reader.line_num
        if any(cell.strip() for cell in row[len(names) :]):
            raise BadInput(f"Line {line} of {path} has more cells than the header. Write decimals with a point.")
        cut_off = line == len(lines) and len(row) < len(names)
        # Not data: empty rows, comments, notes, totals and a repeated header.
        if len(row) > 1 and not cut_off and re.match(r"[-+']?[.,]?\d", "".join(row).strip()):
            rows[line] = row
    return rows


def _names(cells: list[str]) -> tuple[str, ...]:
    return tuple("_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in cells)


def _thousands_separator(cells: list[str]) -> str:
    """Empty unless the column shows one: 1,234.5 and 1.234.567 do, and 1,234 does only beside the likes of 987."""
    marked = [cell for cell in cells if "," in cell or "." in cell]
    grouped = [found for cell in marked if (found := _GROUPED.fullmatch(cell))]
    for found in grouped:
        if len(re.findall(r"[,.]", found.string)) > 1:
            return found[1]
    beside_hundreds = any(re.fullmatch(r"[-+]?[1-9]\d\d", cell) for cell in cells)
    return grouped[0][1] if grouped and len(grouped) == len(marked) and beside_hundreds else ""


def _number(cell: str) -> float:
    if cell.lower() in _MISSING:
        return np.nan
    with suppress(ValueError):
        return float("".join(cell.split()).replace(",", "."))
    moment = datetime.fromisoformat(f"2000-01-01 {cell}" if re.match(r"\d\d:", cell) else cell)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
