"""Trains an obstacle CNN on some scenes, watches it on others, and tests it once on yet others."""

import math
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim import Optimizer

from app.networks.device import quick_precision
from app.networks.obstacle_net import KIND, VARIANTS, ObstacleNet, Outputs, load_obstacle_net
from app.networks.weights_file import weights_bytes
from app.perception.obstacles import FARTHEST_M, REACH_M
from app.training.accuracy_curve import Check, save_with_curve
from app.training.obstacles.recipe import Recipe
from app.training.obstacles.renders import training_renders, unseen_renders, validation_renders
from app.training.obstacles.score import Score, score
from app.training.out_dir import prepare_out_dir
from app.training.work_dir import RunState, held

_BATCH, _CHECKS = 32, 10
_RATES = {"ranging": 0.003, "paper": 0.0005}
_WARM_UP = 0.03  # Of the run.
_NEAREST_M = 0.3
_HEIGHT_ERROR_M = 0.04


def run_training(recipe: Recipe, path: Path, work_dir: Path, device: str, say: Callable[[str], None]) -> Score:
    """Saves the last weights, and gives their score on the test scenes, which choose nothing."""
    prepare_out_dir(path.parent)
    with held(work_dir):
        say(f"Rendering whichever scenes are not yet in {work_dir}.")
        validation, records = validation_renders(work_dir, recipe), training_renders(work_dir, recipe)
        torch.manual_seed(recipe.seed)
        network = VARIANTS[recipe.variant]()
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)

        def take_up(saved: dict[str, Any]) -> list[Check]:
            network.load_state_dict(saved["network"])
            optimiser.load_state_dict(saved["optimiser"])
            return [Check(**each) for each in saved["checks"]]

        state = RunState(work_dir, repr(recipe))
        checks = state.restore(take_up)
        while (done := checks[-1].steps if checks else 0) < recipe.steps:
            steps = range(done, min(done + math.ceil(recipe.steps / _CHECKS), recipe.steps))
            loss = _learn(network.train(), optimiser, records, steps, recipe, device)
            checks.append(Check(steps=steps.stop, loss=loss, accuracy=score(network.eval(), validation).accuracy))
            learned = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            state.save(learned | {"checks": [each.model_dump() for each in checks]})
            say(
                f"step {steps.stop:>7,} of {recipe.steps:,}: {100 * checks[-1].accuracy:.1f} % right on held-out scenes"
            )
        unseen, weights = unseen_renders(work_dir, recipe), weights_bytes(network, KIND, variant=recipe.variant)
        save_with_curve(path, weights, checks, f"Obstacle CNN ({recipe.variant})", "Held-out scenes")
        shutil.rmtree(state.folder)
        return score(load_obstacle_net(path), unseen)


def _learn(
    network: ObstacleNet, optimiser: Optimizer, records: Sequence[np.void], steps: range, recipe: Recipe, device: str
) -> float:
    """Gives the mean loss."""
    rng, losses = np.random.default_rng([recipe.seed, steps.start]), []
    for step in steps:
        progress = (step + 0.5) / recipe.steps
        optimiser.param_groups[0]["lr"] = _RATES[recipe.variant] * min(progress / _WARM_UP, 1.0, 1.6 * (1 - progress))
        batch = _batch([records[index] for index in rng.integers(len(records), size=_BATCH)], rng, device)
        with quick_precision(torch.device(device)):
            found = network(batch["picture"], batch["height_m"])
        loss = _loss(found, batch)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return float(np.mean(losses))


def _batch(records: Sequence[np.void], rng: np.random.Generator, device: str) -> dict[str, Tensor]:
    """Half are mirrored, and each gets other colours."""
    pictures, mirrored = (
        np.empty((len(records), *records[0]["picture"].shape), np.uint8),
        rng.random(len(records)) < 0.5,
    )
    for picture, record, is_mirrored in zip(pictures, records, mirrored, strict=True):
        mixing = rng.uniform(0.7, 1.25) * (np.eye(3) + rng.normal(0, 0.08, (3, 3)))
        recolouring = np.column_stack([mixing, np.full(3, rng.normal(0, 10))])
        cv2.transform(cv2.flip(record["picture"], 1) if is_mirrored else record["picture"], recolouring, picture)
    batch = {
        name: np.array([record[name] for record in records]) for name in ("height_m", "clear_m", "fan_m", "depth_m")
    }
    for name in ("fan_m", "depth_m"):
        batch[name][mirrored] = batch[name][mirrored, ..., ::-1]
    batch["height_m"] += rng.normal(0, _HEIGHT_ERROR_M, len(records))
    return {name: torch.from_numpy(values).to(device) for name, values in (batch | {"picture": pictures}).items()}


def _loss(found: Outputs, batch: dict[str, Tensor]) -> Tensor:
    loss = functional.binary_cross_entropy_with_logits(found.logits, (batch["clear_m"] < REACH_M).float())
    for logs, name, weight in ((found.clear, "clear_m", 2), (found.fan, "fan_m", 3), (found.depth, "depth_m", 4)):
        if logs is not None:
            wanted = batch[name].clamp(_NEAREST_M, FARTHEST_M).log()
            error = torch.where(batch[name] >= FARTHEST_M, (logs - wanted).clamp(max=0.0), logs - wanted)
            loss = loss + weight * functional.smooth_l1_loss(error, torch.zeros_like(error), beta=0.03)
    return loss
