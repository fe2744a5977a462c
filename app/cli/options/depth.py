"""What the commands for depth from one picture share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from app.cli.options.new_file import check_new
from app.errors import BadInput
from app.settings import load_settings
from app.training.out_dir import prepare_out_dir

if TYPE_CHECKING:
    from app.training.depth.pairs import Source

ROOMS, PLACES = 48, 28

data_option = click.option(
    "--data",
    type=click.Path(path_type=Path),
    help="NYU Depth v2 as downloaded, or a folder of NAME.jpg with NAME_depth.png.  [default: simulator renders]",
)
work_option = click.option(
    "--work",
    "work_dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=lambda: load_settings().data_dir / "training",
    help="Folder for the renders and the checkpoints.  [default: training/ in the data folder]",
)
out_option = click.option("--out", type=click.Path(path_type=Path), required=True, help="The new .safetensors file.")
force_option = click.option("--force", is_flag=True, help="Replace the file of --out.")
seed_option = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)


def check_weights_out(out: Path, *, force: bool) -> None:
    if out.suffix != ".safetensors":
        raise BadInput(f"--out names a file of weights. End it with .safetensors, as in {out / 'depth.safetensors'}.")
    check_new(out, force=force)
    prepare_out_dir(out.parent)


def source_of(data: Path | None, work_dir: Path, *, sparse: bool, scenes: int = ROOMS) -> Source:
    """A picture alone cannot tell a yard's metres from a room's, so only a model with points is shown places."""
    from app.training.depth.data_sets import DataSet
    from app.training.depth.renders import Renders

    if data:
        return DataSet(data)
    prepare_out_dir(work_dir, "--work")
    return Renders(work_dir, scenes, max(scenes * PLACES // ROOMS, 1) if sparse else 0)


def device() -> str:
    from app.depth.stereo.gpu import best_device, device_warnings

    for warning in device_warnings():
        click.echo(warning, err=True)
    return best_device()
