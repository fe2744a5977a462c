"""`meshpilot train ddqn`: the planner that flies round a target."""

from dataclasses import replace
from pathlib import Path

import click

from app.cli.options.new_file import check_new
from app.cli.options.training import force_option, out_option, seed_option
from app.errors import MeshpilotError
from app.training.ddqn.recipe import PAPER_RECIPE, EpsilonDecay, Recipe


@click.command("ddqn")
@out_option
@click.option("--paper", is_flag=True, help="The paper's state, network, reward and Table 1. Takes over an hour.")
@click.option(
    "--steps",
    type=click.IntRange(min=1000),
    help=f"Environment steps.  [default: {Recipe.steps}, or {PAPER_RECIPE.steps} with --paper]",
)
@click.option(
    "--epsilon-decay",
    type=click.Choice([decay.value for decay in EpsilonDecay]),
    default=Recipe.epsilon_decay.value,
    show_default=True,
    help="From 1 to 0.01 over the run; or by the paper's 0.9992 each step (Algorithm 1) or episode (Table 1).",
)
@seed_option
@force_option
def command(out_dir: Path, paper: bool, steps: int | None, epsilon_decay: str, seed: int, force: bool) -> None:
    """Train the planner that flies round a target."""
    wanted = out_dir / ("ddqn-paper.safetensors" if paper else "ddqn.safetensors")
    check_new(wanted, force=force)
    from app.training.ddqn.run import VALIDATION_RUNS, Validated, run_training  # Brings torch.

    recipe = PAPER_RECIPE if paper else Recipe()
    recipe = replace(recipe, steps=steps or recipe.steps, epsilon_decay=EpsilonDecay(epsilon_decay), seed=seed)

    def report(checked: Validated) -> None:
        click.echo(
            f"step {checked.steps:>9,} of {recipe.steps:,}: {VALIDATION_RUNS - checked.failures} of {VALIDATION_RUNS} "
            f"validation laps closed, RMS distance error {checked.rms_error_m:.2f} m"
        )

    click.echo(f"Training for {recipe.steps:,} steps.")
    path, kept = run_training(recipe, wanted, report)
    if kept.failures:
        raise MeshpilotError(
            f"The weights in {path} failed {kept.failures} of {VALIDATION_RUNS} validation laps: do not fly them. "
            "Train with more --steps or another --seed."
        )
    click.echo(f"Saved the weights of step {kept.steps:,}, with their learning curve beside them. To fly them, add:")
    click.echo(f'  --planner-weights "{path}"')
