"""Trains an obstacle CNN on some scenes, watches it on others, and tests it once on yet others."""

import math
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from app.formats.atomic import write_atomically
from app.networks.obstacle_net import KIND, load_obstacle_net
from app.networks.weights_file import weights_bytes
from app.training.learning_curve import ClassifierCheck, save_curve
from app.training.obstacles.learner import Learner
from app.training.obstacles.recipe import Recipe
from app.training.obstacles.renders import training_renders, unseen_renders, validation_renders
from app.training.obstacles.score import Score, score
from app.training.out_dir import prepare_out_dir
from app.training.work_dir import RunState, held

_BATCH, _CHECKS = 32, 8


def run_training(recipe: Recipe, path: Path, work_dir: Path, device: str, say: Callable[[str], None]) -> Score:
    """Saves the last weights, and gives their score on the test scenes, which choose nothing."""
    prepare_out_dir(path.parent)
    with held(work_dir):
        say(f"Rendering whichever scenes are not yet in {work_dir}.")
        validation, records = validation_renders(work_dir, recipe), training_renders(work_dir, recipe)
        torch.manual_seed(recipe.seed)
        learner, state = Learner(recipe.variant, device), RunState(work_dir, repr(recipe))
        checks = state.restore(learner, ClassifierCheck)
        while (done := checks[-1].steps if checks else 0) < recipe.steps:
            steps = range(done, min(done + math.ceil(recipe.steps / _CHECKS), recipe.steps))
            rng, losses = np.random.default_rng([recipe.seed, done]), []
            for step in steps:
                batch = [records[index] for index in rng.integers(len(records), size=_BATCH)]
                losses.append(learner.learn(batch, (step + 0.5) / recipe.steps, rng))
            accuracy = score(learner.network.eval(), validation).accuracy
            checks.append(ClassifierCheck(steps=steps.stop, loss=float(np.mean(losses)), accuracy=accuracy))
            state.save(learner, checks)
            say(f"step {steps.stop:,} of {recipe.steps:,}: {100 * accuracy:.1f} % right on held-out scenes")
        write_atomically(path, weights_bytes(learner.network, KIND, variant=recipe.variant))
        title = f"Obstacle CNN ({recipe.variant})"
        save_curve(path, checks, title, "Held-out scenes: accuracy (%)", lambda check: 100 * check.accuracy)
        shutil.rmtree(state.folder)
        return score(load_obstacle_net(path), unseen_renders(work_dir, recipe))
