"""A record's flights on one clock, thinned for a person to step through. Only the logs are read, never the video."""

import json
import math
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from app.errors import BadInput
from app.formats.record.flight_record import LOG_FILE, flight_dirs, log_lines

_GAP_S = 0.5  # The least between two readings, or two positions of the sticks.
_RANGE_POLL = ("EXT tof?", "tof ")


@dataclass(frozen=True)
class Reading:
    at: float
    battery_pct: float
    height_m: float


@dataclass(frozen=True)
class Command:
    at: float
    is_reply: bool
    text: str


@dataclass
class RecordEvents:
    """Times are seconds from the first line. Each flight starts where the one before it ends."""

    end_s: float = 0.0
    picture_times_s: dict[str, float] = field(default_factory=dict)
    readings: list[Reading] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    swaps_s: list[float] = field(default_factory=list)


def record_logs(record_dir: Path) -> list[Path]:
    return [folder / LOG_FILE for folder in flight_dirs(record_dir) if (folder / LOG_FILE).is_file()]


def read_events(logs: list[Path]) -> RecordEvents:
    """A damaged line is passed over, since nothing is computed from these."""
    events = RecordEvents()
    for log in logs:
        events.swaps_s += [events.end_s] * (events.end_s > 0)
        offset_s = None
        with suppress(BadInput):
            for line in log_lines(log):
                with suppress(ValueError, KeyError, TypeError, OverflowError, RecursionError):
                    entry = json.loads(line)
                    stamp_s = _number(entry["stamp_s"])
                    offset_s = events.end_s - stamp_s if offset_s is None else offset_s
                    events.end_s = max(events.end_s, round(_number(stamp_s + offset_s), 3))
                    _add(events, entry, events.end_s)
    return events


def _add(events: RecordEvents, entry: dict[str, Any], at: float) -> None:
    match entry["kind"]:
        case "picture":
            events.picture_times_s[str(entry["index"])] = at
        case "telemetry" if not events.readings or at - events.readings[-1].at >= _GAP_S:
            events.readings.append(Reading(at, _number(entry["battery_pct"]), _number(entry["height_m"])))
        case "command" if not (text := str(entry["text"])).startswith(_RANGE_POLL):
            last = events.commands[-1] if events.commands else Command(0.0, True, "")
            in_run = text.startswith("rc ") and last.text.startswith("rc ")
            if not (in_run and (text == last.text or at - last.at < _GAP_S)):
                events.commands.append(Command(at, entry["direction"] == "reply", text))


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return float(value)
