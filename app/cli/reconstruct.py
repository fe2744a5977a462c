"""`meshpilot reconstruct`."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, redirect_stderr
from pathlib import Path
from typing import Any, Literal

import click

from app.errors import MeshpilotError
from app.formats.exports import MESH_FILE
from app.formats.report import REPORT_PAGE
from app.messages import JobProgress
from app.missions.imports import reconstruct

_PATH = click.Path(path_type=Path, readable=False)
_WARNINGS_SHOWN = 8
_BAR_STEPS = 1000
_STDERR = 2


@click.command("reconstruct")
@click.argument("source", metavar="INPUT", type=_PATH)
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="A new folder, or this same job's to finish.")
@click.option("--camera", type=_PATH, metavar="FILE", help="A camera.json. Left out, it is found from the pictures.")
@click.option(
    "--quality",
    type=click.Choice(["live", "final"]),
    default="final",
    show_default=True,
    help="The quick mesh that a flight shows, or a finer one with a texture.",
)
def command(source: Path, out: Path, camera: Path | None, quality: Literal["live", "final"]) -> None:
    """Make a mesh from INPUT, a video or a folder of photos."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with nullcontext() if "--debug" in sys.argv else _native_logs_hidden(), closing(_Bars()) as bars:
            report = reconstruct(source, out, camera, quality, bars.show)
            bars.advance_to(1.0)
    except KeyboardInterrupt:
        raise MeshpilotError("Interrupted. Run the same command to resume.") from None
    click.echo(f"The model is {report.status}: {report.frames_placed:,} of {report.frames:,} frames placed.")
    for warning in report.warnings[:_WARNINGS_SHOWN]:
        click.echo(f"  {warning}")
    if more := report.warnings[_WARNINGS_SHOWN:]:
        click.echo(f"  The report has {len(more)} more.")
    click.echo(f"Mesh:   {click.format_filename(out / MESH_FILE)}\nReport: {click.format_filename(out / REPORT_PAGE)}")


class _Bars:
    """A bar for each stage, on a terminal only."""

    def __init__(self) -> None:
        self._open = ExitStack()
        self._stage: str | None = None
        self._bar: Any = None  # Click keeps the type private.

    def show(self, progress: JobProgress) -> None:
        if not sys.stderr.isatty():
            return
        if progress.stage != self._stage:
            self.advance_to(1.0)
            self._open.close()
            bar = click.progressbar(length=_BAR_STEPS, label=f"{progress.stage:<22}", width=30, file=sys.stderr)
            self._stage, self._bar = progress.stage, self._open.enter_context(bar)
        self.advance_to(progress.share)

    def advance_to(self, share: float) -> None:
        if self._bar is not None:
            self._bar.update(max(0, int(share * _BAR_STEPS) - self._bar.pos))

    def close(self) -> None:
        self._open.close()


@contextmanager
def _native_logs_hidden() -> Iterator[None]:
    """COLMAP, Ceres and libtiff write straight to the file descriptor. Python's own stderr stays where it was."""
    sys.stderr.flush()
    with os.fdopen(os.dup(_STDERR), "w", buffering=1) as real, Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), _STDERR)
        try:
            with redirect_stderr(real):
                yield
        finally:
            os.dup2(real.fileno(), _STDERR)
