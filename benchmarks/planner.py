"""Laps of outlines that training never saw, with a Tello's errors: `python -m benchmarks.planner`."""

import sys
from pathlib import Path

import click
import numpy as np

from app.planning.orbit.policy import Policy, load_policy
from app.resources import resource_path
from app.training.ddqn.orbit_world import OrbitWorld, Outcome, fly_lap
from app.training.ddqn.outlines import UNSEEN_OUTLINES

TARGET_SHARE = 0.99


def fly_runs(policy: Policy, outline: str, runs: int, seed: int) -> list[Outcome]:
    """With one seed, every policy meets the same outlines, clouds, stand-offs and starts."""
    outcomes = []
    for run in range(runs):
        random = np.random.default_rng([seed, run])
        outcomes.append(fly_lap(policy, OrbitWorld(UNSEEN_OUTLINES[outline](random), random)))
    return outcomes


@click.command()
@click.option("--runs", type=click.IntRange(min=1), default=100, show_default=True, help="For each outline.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option(
    "--weights",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="For the ddqn rows, in place of the shipped ones.",
)
def main(runs: int, seed: int, weights: Path | None) -> None:
    """Prints a Markdown table, and fails if the DDQN closes under 99 % of its laps."""
    policies = {
        "ddqn": load_policy("ddqn", weights),
        "geometric": load_policy("geometric"),
        "ddqn, paper": load_policy("ddqn", resource_path("models") / "ddqn-paper.safetensors"),
    }
    click.echo("| Outline | Planner | Laps closed | Collisions | RMS distance error | Steps a lap |")
    click.echo("| --- | --- | --- | --- | --- | --- |")
    missed = False
    for outline in UNSEEN_OUTLINES:
        for name, policy in policies.items():
            outcomes = fly_runs(policy, outline, runs, seed)
            lapped = sum(outcome.lapped for outcome in outcomes)
            collisions = sum(outcome.collided for outcome in outcomes)
            error_m = np.mean([outcome.rms_error_m for outcome in outcomes])
            steps = np.median([outcome.steps for outcome in outcomes])
            click.echo(f"| {outline} | {name} | {lapped} of {runs} | {collisions} | {error_m:.3f} m | {steps:.0f} |")
            missed |= name == "ddqn" and lapped < TARGET_SHARE * runs
    if missed:
        sys.exit(f"The DDQN closed under {TARGET_SHARE:.0%} of its laps.")


if __name__ == "__main__":
    main()
