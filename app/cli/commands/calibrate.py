"""`meshpilot calibrate`."""

import re
from pathlib import Path

import click

from app.cli.console.progress import progress_bars
from app.cli.options.new_file import check_new, write_new
from app.formats.mission.camera_file import camera_json
from app.missions.picture_jobs.calibrate import calibrate
from app.slam.chessboard import FEWEST_CORNERS, Board


def _board(text: str) -> Board:
    found = re.fullmatch(r"\s*(\d\d?)\s*[x\N{MULTIPLICATION SIGN}*, ]\s*(\d\d?)\s*", text.lower())
    if not found or min(corners := (int(found[1]), int(found[2]))) < FEWEST_CORNERS:
        raise ValueError(f"Count the inner corners each way, at least {FEWEST_CORNERS}, and write them like 9x6.")
    return max(corners), min(corners)


@click.command("calibrate")
@click.argument("source", metavar="INPUT", type=Path)
@click.option("--out", type=Path, default="camera.json", show_default=True, metavar="FILE")
@click.option("--board", type=_board, metavar="9x6", help="The board's inner corners. Left out, they are counted.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def command(source: Path, out: Path, board: Board | None, force: bool) -> None:
    """Make a camera.json from INPUT, a video or a folder of photos of a chessboard."""
    check_new(out, force=force)
    with progress_bars() as progress:
        found = calibrate(source, board, progress)
    camera = found.camera
    write_new(out, camera_json(camera))
    click.echo(f"Board:        {found.board[0]}x{found.board[1]} inner corners, in {found.views} views")
    click.echo(f"Focal length: {camera.fx:.1f} +/- {found.focal_doubt_px:.1f} px at {camera.width}x{camera.height}")
    click.echo(f"RMS error:    {found.error_px:.2f} px")
    for warning in found.warnings:
        click.echo(f"  {warning}")
    click.echo(f"Use it with --camera {click.format_filename(out)}")
