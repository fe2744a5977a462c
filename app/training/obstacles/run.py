"""Trains an obstacle CNN on some scenes, watches it on others, and tests it once on yet others."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from app.networks.obstacle_net import FILE_NAME, KIND, VARIANTS, ObstacleNet, Outputs
from app.networks.weights_file import weights_bytes
from app.perception.obstacles import FARTHEST_M, REACH_M
from app.training.accuracy_curve import Check, save_with_curve
from app.training.obstacles.recipe import Recipe
from app.training.obstacles.renders import training_renders, unseen_renders, validation_renders
from app.training.obstacles.score import Score, score
from app.training.out_dir import prepare_out_dir

_BATCH, _CHECKS = 32, 10
_RATES = {"ranging": 0.003, "paper": 0.0005}
_WARM_UP = 0.03  # Of the run.
_NEAREST_M = 0.3
_HEIGHT_ERROR_M = 0.04


@dataclass(frozen=True)
class Trained:
    path: Path
    tested: Score


def run_training(recipe: Recipe, out_dir: Path, work_dir: Path, device: str, say: Callable[[str], None]) -> Trained:
    prepare_out_dir(out_dir)
    prepare_out_dir(work_dir, "--work")
    say(f"Rendering whichever scenes are not yet in {work_dir}.")
    validation, records = validation_renders(work_dir, recipe), training_renders(work_dir, recipe)
    torch.manual_seed(recipe.seed)
    rng = np.random.default_rng(recipe.seed)
    network = VARIANTS[recipe.variant]().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    checks, losses = [], []
    for step in range(1, recipe.steps + 1):
        progress = step / (recipe.steps + 1)
        optimiser.param_groups[0]["lr"] = _RATES[recipe.variant] * min(progress / _WARM_UP, 1.0, 1.6 * (1 - progress))
        batch = _batch([records[index] for index in rng.integers(len(records), size=_BATCH)], rng, device)
        losses.append(_learn(network, optimiser, batch))
        if step % math.ceil(recipe.steps / _CHECKS) == 0 or step == recipe.steps:
            checked = score(network.eval(), validation)
            checks.append(Check(steps=step, loss=float(np.mean(losses)), accuracy=checked.accuracy))
            say(f"step {step:>7,} of {recipe.steps:,}: {100 * checked.accuracy:.1f} % right on held-out scenes")
            network.train()
            losses = []
    path = out_dir / (FILE_NAME if recipe.variant == Recipe.variant else f"obstacles-{recipe.variant}.safetensors")
    weights = weights_bytes(network, KIND, variant=recipe.variant)
    save_with_curve(path, weights, checks, f"Obstacle CNN ({recipe.variant})", "Held-out scenes")
    return Trained(path, score(network.eval(), unseen_renders(work_dir, recipe)))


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


def _learn(network: ObstacleNet, optimiser: torch.optim.Optimizer, batch: dict[str, Tensor]) -> float:
    device = batch["picture"].device.type
    with torch.autocast(device, torch.bfloat16, enabled=_has_bfloat16(device)):
        found = network(batch["picture"], batch["height_m"])
    loss = _loss(found, batch)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()


def _has_bfloat16(device: str) -> bool:
    """Where it is emulated, it is many times slower."""
    return torch.cuda.is_bf16_supported() if device == "cuda" else torch.cpu._is_avx512_bf16_supported()


def _loss(found: Outputs, batch: dict[str, Tensor]) -> Tensor:
    loss = functional.binary_cross_entropy_with_logits(found.logits, (batch["clear_m"] < REACH_M).float())
    for logs, name, weight in ((found.clear, "clear_m", 2), (found.fan, "fan_m", 3), (found.depth, "depth_m", 4)):
        if logs is not None:
            wanted = batch[name].clamp(_NEAREST_M, FARTHEST_M).log()
            error = torch.where(batch[name] >= FARTHEST_M, (logs - wanted).clamp(max=0.0), logs - wanted)
            loss = loss + weight * functional.smooth_l1_loss(error, torch.zeros_like(error), beta=0.03)
    return loss
