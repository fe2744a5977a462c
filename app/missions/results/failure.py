"""What a mission's folder is left with when it fails: a report that says why, and the trace of a fault."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from app.errors import MeshpilotError
from app.formats.report.report_file import Report, Trip
from app.missions.flown.history import report_status

FAULTS_FILE = "faults.log"


def failure(root: Path, reasons: Sequence[str], frames: int, goto: Trip | None = None) -> MeshpilotError:
    """Writes the `failed` report, unless an earlier run left a model, and returns the error to raise."""
    reason = " ".join(reasons)
    if report_status(root) in (None, "failed"):
        with suppress(OSError):  # A full disk must not hide the reason.
            Report("failed", frames=frames, warnings=(reason,), goto=goto).save(root)
    return MeshpilotError(reason)


def explain(error: MeshpilotError | OSError, root: Path) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"The results could not be made in {error.filename or root}: {error.strerror}."
    return str(error)


def keep_trace(root: Path, line: str, trace: str) -> None:
    with suppress(OSError), (root / FAULTS_FILE).open("a", encoding="utf-8", errors="replace") as file:
        file.write(f"{line}\n{trace}\n")
