"""A drone's heights and headings during a video, from a telemetry CSV or from our own flight record."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.capture.log_table import Table, read_table
from app.errors import BadInput
from app.formats.record.flight_record import LOG_FILE, VIDEO_FILE, read_record
from app.geometry.arrays import Floats
from app.geometry.lengths import METRES_IN
from app.messages import Telemetry, VideoPacket

_SECONDS_IN = {
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "millisecond", "milliseconds"), 1e-3),
    **{"us": 1e-6, "ns": 1e-9},
}
_LENGTH_UNIT = rf"(?:_?({'|'.join(filter(str.isalpha, METRES_IN))}))?"
_FRAME = re.compile(r"frame(?:_?(?:index|number|no|id))?")
_TIME = re.compile(rf"(?:time_?stamp|stamp|time|t|elapsed|date_?time|seconds)(?:_({'|'.join(_SECONDS_IN)}))?")
_RANGE = re.compile(rf"(?:tof|distance_tof|range|range_down){_LENGTH_UNIT}")
_HEIGHT = re.compile(rf"(?:h|height|height_above_takeoff|rel_alt|alt|altitude){_LENGTH_UNIT}")
_YAW = re.compile(r"yaw(?:_(deg|degrees|rad))?")
_TELLO_COLUMNS = {"tof", "vgx", "templ", "agx"}  # With these, lengths that name no unit are the SDK's centimetres.
_TELLO_RANGE_M = (0.3, 10.0)  # Outside these, `tof` is a code.
_LONGEST_STEP_S = 2.5
_FEWEST_ROWS = 8


@dataclass(frozen=True, eq=False)
class FlightLog:
    """Readings in the order of time. NaN stands for none."""

    times_s: Floats
    range_m: Floats  # Down to whatever is below.
    height_m: Floats
    yaw_rad: Floats  # Loggers differ in its sign.
    frame_times_s: Floats  # By frame index.
    shares_clock: bool  # With the frames, apart from the video's lag. Otherwise it began at an unknown time.


def read_flight_log(path: Path, frame_times_s: Floats) -> FlightLog:
    """Raises BadInput for a log with no height or range that could give a scale."""
    is_record = path.name == LOG_FILE or (path / LOG_FILE).is_file()
    log = _from_record(path if path.is_dir() else path.parent) if is_record else _from_csv(path, frame_times_s)
    if max(np.isfinite(log.range_m).sum(), np.isfinite(log.height_m).sum()) < _FEWEST_ROWS:
        raise BadInput(f"{path} has no heights. It needs a column such as height_cm, height_m, range_m or tof.")
    return log


def _from_record(folder: Path) -> FlightLog:
    if not all((folder / name).is_file() for name in (LOG_FILE, VIDEO_FILE)):
        raise BadInput(f"{folder} is not a whole flight record. It needs {LOG_FILE} and {VIDEO_FILE}.")
    rows, pictures_s = [], []
    for message in read_record(folder):
        if isinstance(message, VideoPacket):
            pictures_s.append(message.stamp_s)
        elif isinstance(message, Telemetry):
            rows.append((message.stamp_s, message.range_down_m or np.nan, message.height_m, message.yaw_rad))
    times_s, range_m, height_m, yaw_rad = np.reshape(rows, (-1, 4)).T
    return FlightLog(times_s, range_m, height_m, yaw_rad, np.array(pictures_s), shares_clock=True)


def _from_csv(path: Path, frame_times_s: Floats) -> FlightLog:
    table = read_table(path, re.compile(f"{_FRAME.pattern}|{_TIME.pattern}"))
    if table is None:
        raise BadInput(f"{path} is not a telemetry log. It needs a header with a column named frame or time_s.")
    if len(table.rows) < _FEWEST_ROWS:
        raise BadInput(f"{path} has fewer than {_FEWEST_ROWS} rows. Give the log of the whole flight.")
    frames = _columns(table, _FRAME)
    times_s = _frames_s(table.numbers(frames[0].string), frame_times_s) if frames else _clock_s(table)
    order = np.argsort(times_s, kind="stable")[: np.isfinite(times_s).sum()]
    range_m, height_m = _lengths_m(table, _RANGE), _lengths_m(table, _HEIGHT)
    nearest_m, furthest_m = _TELLO_RANGE_M if "tof" in " ".join(table.names) else (1e-3, math.inf)
    range_m[(range_m < nearest_m) | (range_m > furthest_m)] = np.nan
    yaw_rad = _yaw_rad(table)[order]
    return FlightLog(times_s[order], range_m[order], height_m[order], yaw_rad, frame_times_s, shares_clock=bool(frames))


def _columns(table: Table, pattern: re.Pattern[str]) -> list[re.Match[str]]:
    return [found for name in dict.fromkeys(table.names) if (found := pattern.fullmatch(name))]


def _lengths_m(table: Table, pattern: re.Pattern[str]) -> Floats:
    columns = _columns(table, pattern)
    for column in columns:
        if unit := column[1] or ("cm" if _TELLO_COLUMNS & set(table.names) else None):
            return table.numbers(column.string) * METRES_IN[unit]
    if columns:
        name = columns[0].string
        raise BadInput(f"{table.path} does not give the unit of {name}. Name that column {name}_m or {name}_cm.")
    return np.full(len(table.rows), np.nan)


def _yaw_rad(table: Table) -> Floats:
    for column in _columns(table, _YAW):
        return table.numbers(column.string) * (1.0 if column[1] == "rad" else math.pi / 180)
    return np.full(len(table.rows), np.nan)


def _frames_s(indices: Floats, frame_times_s: Floats) -> Floats:
    return np.interp(indices, np.arange(len(frame_times_s)), frame_times_s, left=np.nan, right=np.nan)


def _clock_s(table: Table) -> Floats:
    """The finest clock, unless the Tello's own, which counts its motors' seconds, shows that it runs wrong."""
    columns = {column.string: (table.numbers(column.string), column[1]) for column in _columns(table, _TIME)}
    clocks = {name: _seconds(*column) for name, column in columns.items() if _runs(column[0])}
    if not clocks:
        raise BadInput(f"The time stands still in {table.path}. Give each row its time_s or its frame.")
    finest = clocks[max(clocks, key=lambda name: len(np.unique(columns[name][0])))]
    if "time" in clocks and _TELLO_COLUMNS & set(table.names):
        return finest if math.isclose(_span(finest), _span(clocks["time"]), rel_tol=0.3) else clocks["time"]
    return finest


def _runs(stamps: Floats) -> bool:
    """Steps that are finer than a nanosecond are no clock's."""
    return len(np.unique(stamps)) > 3 and float(np.nanmedian(np.diff(np.unique(stamps)))) > 1e-9


def _span(values: Floats) -> float:
    return float(np.nanmax(values) - np.nanmin(values))


def _seconds(stamps: Floats, unit: str | None) -> Floats:
    """Rows that share a stamp are spread out until the next. A missing unit follows from the rate of the rows."""
    known = np.flatnonzero(np.isfinite(stamps))
    order = known[np.argsort(stamps[known], kind="stable")]
    ticks, rows = np.unique(stamps[order], return_counts=True)
    usual_step = float(np.median(np.diff(ticks) / rows[:-1]))
    steps = np.append(np.diff(ticks) / rows[:-1], usual_step)
    steps[rows > 3 * np.median(rows)] = usual_step  # A motor clock stops on the ground.
    unit_s = _SECONDS_IN[unit] if unit else 1000.0 ** min(0, math.floor(math.log(_LONGEST_STEP_S / usual_step, 1000)))
    times_s = np.full(len(stamps), np.nan)
    times_s[order] = unit_s * np.concatenate([[0.0], np.cumsum(np.repeat(steps, rows))[:-1]])
    return times_s
