"""Trains a depth network for a set number of steps, checks it on held-out pictures, and saves it with its curve."""

import shutil
from collections import deque
from collections.abc import Callable
from pathlib import Path

import numpy as np

from app.formats.atomic import write_atomically
from app.networks.mono.ensemble import Ensemble
from app.networks.mono.files import ensemble_bytes
from app.training.depth.learner import Batch, Learner
from app.training.depth.pairs import Pairs, Source, Split, spread
from app.training.depth.recipe import Recipe
from app.training.depth.samples import draw_sample
from app.training.depth.scores import Scores, Trial
from app.training.learning_curve import Check, save_curve
from app.training.work_dir import RunState, held

_CHECKED_PICTURES = 56
_RECENT_BATCHES = 48


class DepthCheck(Check, frozen=True):
    held_out: Scores


def run_training(
    recipe: Recipe, source: Source, out: Path, work_dir: Path, device: str, say: Callable[[str], None]
) -> DepthCheck:
    """Carries on from where a run of the same recipe and data in `work_dir` stopped. Returns the last check."""
    with held(work_dir):
        learner, state = Learner(recipe, device), RunState(work_dir, f"{recipe.model_dump_json()} {source}")
        pairs, validation = source.pairs(Split.TRAIN), spread(source.pairs(Split.VALIDATION), _CHECKED_PICTURES)
        say(f"Training on {len(pairs):,} pictures for {recipe.steps:,} steps.")
        if checks := state.restore(learner, DepthCheck):
            say(f"Carrying on from step {learner.steps:,} of the run in {state.folder}.")
        trial = Trial.usual(validation, sparse=recipe.design.sparse)
        while learner.steps < recipe.steps:
            loss = _learn_until(min(learner.steps + recipe.steps_per_check, recipe.steps), learner, pairs, recipe)
            scores = trial.score(Ensemble([learner.network]).estimate, validation)
            checks.append(DepthCheck(steps=learner.steps, loss=loss, held_out=scores))
            state.save(learner, checks)
            say(f"step {learner.steps:>7,}: held-out {scores}")
        _save(out, Ensemble([learner.network]), recipe, checks)
        shutil.rmtree(state.folder)
        return checks[-1]


def _learn_until(steps: int, learner: Learner, pairs: Pairs, recipe: Recipe) -> float:
    """Returns the mean loss. Nothing but the learner lasts from one call to the next, so resuming changes nothing."""
    rng = np.random.default_rng([recipe.seed, learner.steps])
    recent: deque[Batch] = deque(maxlen=_RECENT_BATCHES if recipe.reuse > 1 else 1)
    losses = []
    for step in range(steps - learner.steps):
        if is_new := step % recipe.reuse == 0:
            recent.append(learner.batch([draw_sample(pairs, recipe.design, rng) for _ in range(recipe.batch)]))
        losses.append(learner.learn(recent[-1 if is_new else rng.integers(len(recent))], rng))
    return float(np.nanmean(losses))


def _save(out: Path, model: Ensemble, recipe: Recipe, checks: list[DepthCheck]) -> None:
    title = f"Depth from one picture{' and points' if recipe.design.sparse else ''}, {recipe.design.encoder}"
    save_curve(out, checks, title, "Held-out RMSE (m)", lambda check: check.held_out.rmse_m)
    write_atomically(out, ensemble_bytes(model, recipe=recipe.model_dump_json()))
