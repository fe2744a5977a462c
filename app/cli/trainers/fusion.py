"""`meshpilot train fusion`: the network that turns a rig's flags into an action."""

from pathlib import Path

import click

from app.cli.options.depth import seed_option
from app.cli.options.render_training import out_option


@click.command("fusion")
@out_option
@seed_option
def command(out_dir: Path, seed: int) -> None:
    """Train the rig's fusion network until all 768 states are right."""
    from app.training.fusion import train_fusion  # Brings torch; --help need not wait.

    click.echo(f"Saved {train_fusion(out_dir, seed, click.echo)}, with its curve beside it.")
