"""`meshpilot figures`: draws the planner's figures."""

from pathlib import Path

import click

from app.planning.orbit.policy import load_policy
from app.training.ddqn.figures import paper_figures
from app.training.out_dir import prepare_out_dir


@click.command("figures")
@click.option(
    "--out",
    "out_dir",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the PNG files.",
)
@click.option(
    "--planner-weights",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Fly the lap of Figures 13 and 14 with these, in place of the shipped ones.",
)
def command(out_dir: Path, planner_weights: Path | None) -> None:
    """Draw our versions of Figures 6, 12, 13 and 14 of the DDQN orbit paper."""
    policy = load_policy("ddqn", planner_weights)
    prepare_out_dir(out_dir)
    for stem, figure in paper_figures(policy).items():
        path = out_dir / f"{stem}.png"
        figure.savefig(path, dpi=110)
        click.echo(path)
