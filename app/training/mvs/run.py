"""Trains for a set time, checks on held-out scenes, and saves the best weights with their curve."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.depth.stereo.cds_weights import load_network
from app.errors import BadInput
from app.formats.atomic import write_atomically
from app.training.learning_curve import save_curve
from app.training.mvs.check import MvsCheck
from app.training.mvs.checkpoints import Checkpoints
from app.training.mvs.learner import Learner
from app.training.mvs.recipe import Recipe, lesson_at
from app.training.mvs.renders import Render, cached_renders
from app.training.mvs.samples import Sample, draw_sample
from app.training.out_dir import prepare_out_dir
from app.training.work_dir import held

_WORST_ERROR = 0.02  # Of the held-out median. Weights above it have not yet learned to match.
_GPU_BATCH = 8
_VALIDATION_DEPTH_COUNT = 128


@dataclass(frozen=True)
class Trained:
    path: Path
    kept: MvsCheck
    fault: str | None  # Why the weights were set aside.


def run_training(recipe: Recipe, out_dir: Path, work_dir: Path, device: str, say: Callable[[str], None]) -> Trained:
    """Carries on from where a run of the same recipe in `work_dir` stopped."""
    prepare_out_dir(out_dir)
    with held(work_dir):
        renders, validation = _data(recipe, work_dir, say)
        learner, checkpoints = Learner(device, recipe.seed), Checkpoints(work_dir, recipe)
        if checks := checkpoints.restore(learner):
            say(f"Carrying on from minute {checks[-1].minutes:.0f} of the run in {checkpoints.folder}.")
        started_s = time.monotonic() - (60 * checks[-1].minutes if checks else 0)
        while len(checks) < recipe.checks:
            batch = 1 if device == "cpu" else _GPU_BATCH
            loss = _learn_until((len(checks) + 1) / recipe.checks, started_s, learner, renders, recipe, batch)
            errors = learner.relative_errors(learner.average, validation)
            checks.append(MvsCheck.of((time.monotonic() - started_s) / 60, learner.steps, loss, errors))
            checkpoints.save(learner, checks)
            say(checks[-1].describe())
        kept = min(checks, key=lambda check: check.median_error)
        path = out_dir / "cds-mvsnet.safetensors"
        if fault := _fault(checkpoints.weights(kept), path, learner, validation):
            path = path.with_suffix(".rejected.safetensors")
        write_atomically(path, checkpoints.weights(kept).read_bytes())
        save_curve(path, checks, "CDS-MVSNet", "Held-out median depth error (%)", lambda each: 100 * each.median_error)
        shutil.rmtree(checkpoints.folder)
        return Trained(path, kept, fault)


def _data(recipe: Recipe, work_dir: Path, say: Callable[[str], None]) -> tuple[list[Render], list[Sample]]:
    """Scenes and validation samples do not depend on the run's seed, so that runs share them and can be compared."""
    say(f"Rendering whichever of {recipe.validation_scenes + recipe.scenes} scenes are not yet in {work_dir}.")
    held_out = cached_renders(work_dir, range(recipe.validation_scenes), recipe.validation_renders_per_scene)
    seeds = range(recipe.validation_scenes, recipe.validation_scenes + recipe.scenes)
    rng, size = np.random.default_rng(0), (recipe.validation_side_px, recipe.validation_side_px)
    validation = [draw_sample(held_out, size, 2, _VALIDATION_DEPTH_COUNT, rng) for _ in held_out]
    return cached_renders(work_dir, seeds, recipe.renders_per_scene), validation


def _learn_until(
    share: float, started_s: float, learner: Learner, renders: list[Render], recipe: Recipe, batch: int
) -> float:
    """Takes steps until that share of the run's time has passed, and returns their mean loss."""
    rng = np.random.default_rng([recipe.seed, learner.steps])
    losses: list[float] = []
    while (progress := (time.monotonic() - started_s) / 60 / recipe.minutes) < share or not losses:
        lesson = lesson_at(learner.steps, progress if learner.steps else 0.0)  # The first step always learns.
        samples = [
            draw_sample(renders, lesson.size, lesson.source_count, lesson.depth_count, rng) for _ in range(batch)
        ]
        losses.append(learner.learn(samples, lesson.hypothesis_counts, lesson.rate))
    return float(np.nanmean(losses))


def _fault(new: Path, older: Path, learner: Learner, validation: list[Sample]) -> str | None:
    """Why the new weights may not take the older ones' name."""

    def median_error(weights: Path) -> float:
        return float(np.median(learner.relative_errors(load_network(weights), validation)))

    new_error = median_error(new)
    if older.exists():
        try:
            older_error = median_error(older)
        except BadInput:
            return f"{older} is in the way, and is not CDS-MVSNet's weights"
        if older_error < new_error:
            return f"their held-out error is {100 * new_error:.2f} %, and that of {older} {100 * older_error:.2f} %"
    if not new_error <= _WORST_ERROR:
        return f"their held-out error is {100 * new_error:.2f} %, and usable ones stay under {100 * _WORST_ERROR:g} %"
    return None
