"""Trains for a number of steps, checks on held-out pictures, and saves the weights with their curve."""

import dataclasses
import json
import shutil
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from app.errors import BadInput, MeshpilotError
from app.formats.atomic import write_atomically
from app.networks.building_designs import DESIGNS
from app.networks.building_net import KIND, BuildingNet
from app.networks.weights_file import weights_bytes
from app.perception.buildings import load_building_detector, shipped_weights
from app.training.buildings.chips import DETAIL, cut_chips
from app.training.buildings.crops import Crops
from app.training.buildings.labels import Labelled
from app.training.buildings.learner import Learner, pretrained_start
from app.training.buildings.measure import chips_ap50
from app.training.buildings.recipe import Recipe
from app.training.buildings.renders import cached_renders
from app.training.learning_curve import DetectorCheck, save_curve
from app.training.out_dir import prepare_out_dir
from app.training.render_cache import read_array
from app.training.work_dir import RunState, held

_HELD_OUT_EVERY, _MOST_HELD_OUT = 10, 30
_LEAST_AP50 = 0.1


def run_training(
    recipe: Recipe,
    pictures: Sequence[Labelled],
    out_dir: Path,
    work_dir: Path,
    device: str,
    say: Callable[[str], None],
    start: Callable[[str], BuildingNet] = pretrained_start,
) -> Path:
    """Carries on from where a run of the same recipe and pictures in `work_dir` stopped."""
    prepare_out_dir(out_dir)
    design, settings = DESIGNS[recipe.backbone], json.dumps(dataclasses.asdict(recipe))
    scale = design.metres_per_pixel / DETAIL
    with held(work_dir):
        torch.manual_seed(recipe.seed)
        learner = Learner(start(recipe.backbone), device)
        say(f"Cutting {len(pictures):,} pictures, and rendering whatever is not yet in {work_dir}.")
        chips, held_out = _chips(pictures, work_dir / "v1-buildings-chips", scale)
        crops = Crops(chips, cached_renders(work_dir, recipe.scenes, design), recipe.render_share, design.crop_px)
        state = RunState(work_dir, settings + "".join(path.name for path in chips))
        state.folder.mkdir(exist_ok=True)
        weights, checks = state.folder / "weights.safetensors", state.restore(learner, DetectorCheck)
        marks = [*range(0, recipe.steps, recipe.check_every), recipe.steps]
        for since, until in list(pairwise(marks))[len(checks) :]:
            loss = _learn(range(since, until), learner, crops, recipe)
            write_atomically(weights, weights_bytes(learner.averaged, KIND, backbone=recipe.backbone, recipe=settings))
            detector = load_building_detector(weights, least_confidence=0, turns=1, device=device)
            ap50 = chips_ap50(detector, [read_array(path) for path in held_out], scale)
            checks.append(DetectorCheck(steps=until, loss=round(loss, 3), ap50=round(ap50, 4)))
            state.save(learner, checks)
            say(f"step {until:>7,} of {recipe.steps:,}: loss {loss:.2f}, mask AP50 {ap50:.3f} on held-out pictures")
        path, is_usable = out_dir / shipped_weights().name, checks[-1].ap50 >= _LEAST_AP50
        path = path if is_usable else path.with_suffix(".rejected.safetensors")
        write_atomically(path, weights.read_bytes())
        save_curve(path, checks, "Building detector", "Held-out AP50", lambda check: check.ap50)
        shutil.rmtree(state.folder)
    if not is_usable:
        raise MeshpilotError(
            f"The new weights were set aside as {path}: their held-out mask AP50 is only {checks[-1].ap50:.3f}. "
            "Train with more --steps or more labels."
        )
    return path


def _chips(pictures: Sequence[Labelled], folder: Path, metres_per_pixel: float) -> tuple[list[Path], list[Path]]:
    """Those to learn from, and those that are held out: an even sample, with buildings and without."""
    chips = cut_chips(pictures, folder, metres_per_pixel)
    is_built = {path: read_array(path)["building"].any() for path in chips}
    built, bare = ([path for path in chips if is_built[path] == wanted] for wanted in (True, False))
    if len(built) < 2:
        raise BadInput("Fewer than two pictures have a building outlined, and one must be held out. Label more.")
    every = max(_HELD_OUT_EVERY, len(chips) // _MOST_HELD_OUT)
    held_out = built[min(every // 2, len(built) - 1) :: every] + bare[1::every]
    return [path for path in chips if path not in held_out], held_out


def _learn(steps: range, learner: Learner, crops: Crops, recipe: Recipe) -> float:
    rng = np.random.default_rng([recipe.seed, steps.start])
    torch.manual_seed(int(rng.integers(2**32)))  # A resumed run samples the same anchors and proposals.
    losses = [learner.learn([crops.draw(rng) for _ in range(recipe.batch)], recipe.rate_share(step)) for step in steps]
    return float(np.nanmean(losses))
