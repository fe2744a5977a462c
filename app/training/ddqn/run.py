"""Trains the planner, checks it on fixed laps, and saves its weights and learning curve."""

import dataclasses
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.formats.atomic import write_atomically
from app.planning.orbit.polar import Variant
from app.planning.orbit.policy import DdqnPolicy
from app.planning.orbit.q_weights import QWeights
from app.training.ddqn.curve import Curve, draw_curves
from app.training.ddqn.learner import train
from app.training.ddqn.orbit_world import OrbitWorld, fly_lap
from app.training.ddqn.outlines import TRAINING_OUTLINES
from app.training.ddqn.recipe import Recipe
from app.training.learning_curve import write_curve_files
from app.training.out_dir import prepare_out_dir

VALIDATION_RUNS = 3 * len(TRAINING_OUTLINES)


@dataclass(frozen=True)
class Validated:
    weights: QWeights
    steps: int
    failures: int  # Of the validation runs.
    rms_error_m: float


def run_training(recipe: Recipe, wanted: Path, report: Callable[[Validated], None]) -> tuple[Path, Validated]:
    """Returns the weights' file and what is in it. Weights that fail a validation lap never get the `wanted` name."""
    prepare_out_dir(wanted.parent)
    rejected = wanted.with_suffix(".rejected.safetensors")
    checked = []
    for checkpoint in train(recipe):
        checked.append(validate(checkpoint.weights, checkpoint.steps))
        report(checked[-1])
        # The paper's learner never settles and runs long, so its best weights so far are kept as it goes.
        keeps_best = recipe.variant is Variant.PAPER
        kept = min(checked, key=lambda each: (each.failures, each.rms_error_m)) if keeps_best else checked[-1]
        path = rejected if kept.failures else wanted
        if checkpoint.steps >= recipe.steps or (keeps_best and not kept.failures):
            _save(path, kept, Curve(variant=recipe.variant, episodes=checkpoint.episodes), recipe)
    return path, kept


def validate(weights: QWeights, steps: int) -> Validated:
    """Flies the same greedy laps each time. The circle and the E play no part."""
    outlines_m = list(TRAINING_OUTLINES.values())
    outcomes = [
        fly_lap(DdqnPolicy(weights), OrbitWorld(outlines_m[run % len(outlines_m)], np.random.default_rng(run)))
        for run in range(VALIDATION_RUNS)
    ]
    failures = sum(not outcome.lapped for outcome in outcomes)
    return Validated(weights, steps, failures, float(np.mean([outcome.rms_error_m for outcome in outcomes])))


def _save(path: Path, kept: Validated, curve: Curve, recipe: Recipe) -> None:
    notes = {"recipe": json.dumps(dataclasses.asdict(recipe)), "steps": str(kept.steps)}
    write_atomically(path, kept.weights.to_bytes(notes))
    write_curve_files(path, curve, draw_curves([curve]))
