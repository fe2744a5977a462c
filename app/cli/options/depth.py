"""What the commands for depth from one picture share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from app.cli.options.new_file import check_new
from app.errors import BadInput
from app.training.out_dir import prepare_out_dir

if TYPE_CHECKING:
    from app.training.depth.pairs import Source

ROOMS, PLACES = 48, 28

data_option = click.option(
    "--data",
    type=click.Path(path_type=Path),
    help="NYU Depth v2 as downloaded, or a folder of NAME.jpg with NAME_depth.png.  [default: simulator renders]",
)
out_option = click.option("--out", type=click.Path(path_type=Path), required=True, help="The new .safetensors file.")
force_option = click.option("--force", is_flag=True, help="Replace the file of --out.")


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
