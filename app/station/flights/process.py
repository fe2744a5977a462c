"""A flight's own process: started so that it outlives the station, and found again after a restart."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from app.errors import BadInput, MeshpilotError
from app.formats.mission.folder import MAP_DIR, RECORD_DIR
from app.formats.mission.journey import Journey
from app.formats.record.flight_record import LOG_FILE as RECORD_LOG
from app.formats.record.flight_record import flight_dirs
from app.formats.record.summary import stayed_down, was_completed
from app.formats.report.report_file import REPORT_FILE, Report
from app.missions.flown.history import report_status
from app.runtime.operator.left_orders import clear_orders
from app.slam.in_flight.map_tally import read_tally
from app.station.spawning import APART_ON_WINDOWS, APP_PARENT
from app.store.models import MissionStatus

LOG_FILE = "flight.log"
PROGRAM = (sys.executable, "-m", "app")  # A flight's kind is its command.
FINISH_PROGRAM = (*PROGRAM, "finish")
_ERROR_PREFIX = "meshpilot: "
_START_LINE = "--- The station starts a flight ---"  # A resumed mission adds to the same log.
_COPIED_WITHIN_S = 10.0  # A folder's files are copied in any order.


def start_flight(command: Sequence[str], folder: Path) -> psutil.Process:
    clear_orders(folder)  # They were for an earlier try.
    with (folder / LOG_FILE).open("ab", buffering=0) as log:
        log.write(f"{_START_LINE}\n".encode())
        return psutil.Popen(
            [*command, _out_option(folder)],
            cwd=APP_PARENT,
            env={**os.environ, "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            creationflags=APART_ON_WINDOWS,
        )


def find_flight(folder: Path) -> psutil.Process | None:
    """By its command line, because a stored process id may have passed to another program."""
    flights = (one for one in psutil.process_iter(["cmdline"]) if _out_option(folder) in (one.info["cmdline"] or ()))
    return next(flights, None)


def is_alive(process: psutil.Process) -> bool:
    if isinstance(process, psutil.Popen):
        return process.poll() is None
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def outcome(folder: Path, process: psutil.Process | None) -> tuple[MissionStatus, str | None]:
    """How a flight whose process has gone ended, and why if it is not complete."""
    try:
        report = Report.load(folder)
    except (MeshpilotError, OSError) as error:
        return MissionStatus.FAILED, str(error)
    status = MissionStatus(report.status) if report else MissionStatus.FAILED
    if status is MissionStatus.COMPLETE:
        return status, None
    # The report may be an earlier flight's. If not, it gives the cause without the line's advice for a terminal.
    line = _last_error(folder) or _silent_death(process)
    cause = report.warnings[0] if report and report.warnings else line
    return status, cause if cause in line else line


def lacks_results(folder: Path) -> bool:
    """Whether the last flight is newer than the report, or was flown whole and got no mesh. It reads little."""
    for last in _flown(folder)[-1:]:
        status = report_status(folder)
        if status is None or (status == "failed" and was_completed(last)):
            return True
        with suppress(OSError):
            return (folder / REPORT_FILE).stat().st_mtime + _COPIED_WITHIN_S < (last / RECORD_LOG).stat().st_mtime
    return False


def has_path(folder: Path) -> bool:
    """Whether a Go to's last try had left the ground when its record stopped."""
    try:
        journeys = [Journey.load(last) for last in _flown(folder)[-1:]]
    except (BadInput, OSError):  # Finishing it names what is wrong with the file.
        return True
    return any(journey and journey.path_m for journey in journeys)


def lacks_tracking(folder: Path) -> bool:
    """Whether a resume would first track a flight from its record, which takes minutes."""
    with suppress(BadInput, OSError):  # The flight itself names what is wrong with such a map.
        return lacks_results(folder) and read_tally(folder / MAP_DIR).flights < len(_flown(folder))
    return False


def _flown(folder: Path) -> list[Path]:
    """Only the last try can have stayed on the ground, since the next takes its place."""
    tries = flight_dirs(folder / RECORD_DIR)
    return tries[:-1] if tries and stayed_down(tries[-1]) else tries


def _out_option(folder: Path) -> str:
    return f"--out={folder}"


def _last_error(folder: Path) -> str | None:
    try:
        log = (folder / LOG_FILE).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return None
    lines = log.rpartition(_START_LINE)[2].splitlines()
    return next((line.removeprefix(_ERROR_PREFIX) for line in reversed(lines) if line.startswith(_ERROR_PREFIX)), None)


def _silent_death(process: psutil.Process | None) -> str:
    if not isinstance(process, psutil.Popen):
        how = "stopped"
    elif process.returncode < 0:
        how = f"was killed by signal {-process.returncode}"
    else:
        how = f"ended with status {process.returncode}"
    return f"The flight's process {how} and left no report. Check that the drone is down, then read {LOG_FILE}."
