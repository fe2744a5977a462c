"""`meshpilot train fusion`: the network that turns a rig's flags into an action."""

from pathlib import Path

import click

from app.cli.options.new_file import check_new
from app.cli.options.training import force_option, out_option, seed_option


@click.command("fusion")
@out_option
@seed_option
@force_option
def command(out_dir: Path, seed: int, force: bool) -> None:
    """Train the rig's fusion network until all 768 states are right."""
    check_new(out_dir / "fusion.safetensors", force=force)
    from app.training.fusion import train_fusion  # Brings torch; --help need not wait.

    click.echo(f"Saved {train_fusion(out_dir, seed, click.echo)}, with its curve beside it.")
