"""`meshpilot job`, which only the station runs."""

from pathlib import Path

import click

from app.station.jobs import worker as job_worker


@click.command("job", hidden=True)
@click.option("--job-dir", required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", is_flag=True, help="Be the worker, and not its keeper.")
def command(job_dir: Path, work: bool) -> None:
    """Run one job of the station's queue, for as long as standard input stays open."""
    (job_worker.work if work else job_worker.keep)(job_dir)
