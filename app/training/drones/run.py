"""Trains for a number of steps, checks on held-out renders, and saves the weights with their curve."""

import dataclasses
import json
import shutil
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress, pairwise
from pathlib import Path

import numpy as np
import torch

from app.errors import BadInput
from app.formats.atomic import write_atomically
from app.geometry.arrays import Image
from app.networks.drone_net import KIND, DroneNet
from app.networks.weights_file import weights_bytes
from app.perception.drones import load_drone_detector, shipped_weights
from app.training.drones import renders
from app.training.drones.backdrops import backdrops
from app.training.drones.collage import Scraps
from app.training.drones.learner import Learner, pretrained_start
from app.training.drones.measure import LEAST_SCORE, average_precision
from app.training.drones.recipe import Recipe
from app.training.learning_curve import DetectorCheck, save_curve
from app.training.out_dir import prepare_out_dir
from app.training.work_dir import RunState, held

_LEAST_AP50 = 0.6
_MISLED_FROM, _MISLEADING_KEPT, _REST_STEPS = 0.3, 500, 20


@dataclass(frozen=True)
class Trained:
    path: Path
    fault: str | None  # Why the weights were set aside.


def run_training(
    recipe: Recipe,
    out_dir: Path,
    work_dir: Path,
    device: str,
    say: Callable[[str], None],
    start: Callable[[], DroneNet] = pretrained_start,
) -> Trained:
    """Carries on from where a run of the same recipe in `work_dir` stopped."""
    prepare_out_dir(out_dir)
    settings = json.dumps(dataclasses.asdict(recipe))
    with held(work_dir):
        torch.manual_seed(recipe.seed)
        learner, state = Learner(start(), device), RunState(work_dir, settings)
        say(f"Rendering whatever is not yet in {work_dir}.")
        scraps, validation = _data(recipe, work_dir)
        state.folder.mkdir(exist_ok=True)
        weights, checks = state.folder / "weights.safetensors", state.restore(learner, DetectorCheck)
        marks = [*range(0, recipe.steps, recipe.check_every), recipe.steps]
        for since, until in list(pairwise(marks))[len(checks) :]:
            loss = _learn(range(since, until), learner, scraps, recipe)
            write_atomically(weights, weights_bytes(learner.network(), KIND, recipe=settings))
            checks.append(DetectorCheck(steps=until, loss=round(loss, 3), ap50=_ap50(weights, validation)))
            state.save(learner, checks)
            say(f"step {until:>7,} of {recipe.steps:,}: AP50 {checks[-1].ap50:.3f} on held-out scenes and designs")
        path = out_dir / shipped_weights().name
        if fault := _fault(checks[-1].ap50, path, validation):
            path = path.with_suffix(".rejected.safetensors")
        write_atomically(path, weights.read_bytes())
        save_curve(path, checks, "Drone detector", "Held-out AP50", lambda check: check.ap50)
        shutil.rmtree(state.folder)
        return Trained(path, fault)


def _data(recipe: Recipe, work_dir: Path) -> tuple[Scraps, list[np.ndarray]]:
    """They do not depend on the run's seed, so that runs share them and can be compared."""
    scraps = Scraps(
        renders.cached(work_dir, renders.drone_cut_outs, range(recipe.drone_sets)),
        renders.cached(work_dir, renders.decoy_cut_outs, range(recipe.decoy_sets)),
        renders.cached(work_dir, backdrops, range(recipe.backdrop_sets))
        + renders.cached(work_dir, renders.empty_views, range(recipe.scenes)),
    )
    held_out = range(renders.HELD_OUT, renders.HELD_OUT + recipe.validation_scenes)
    return scraps, renders.cached(work_dir, renders.whole_pictures, held_out)


def _learn(steps: range, learner: Learner, scraps: Scraps, recipe: Recipe) -> float:
    """After the first check, a background that misled the network comes back until it no longer does."""
    rng, losses = np.random.default_rng([recipe.seed, steps.start]), []
    misleading: deque[Image] = deque(maxlen=_MISLEADING_KEPT)
    for step in steps:
        again = [misleading.popleft() for _ in range(min(len(misleading) // _REST_STEPS, recipe.batch // 2))]
        collages = [scraps.collage(rng, each) for each in (*again, *[None] * (recipe.batch - len(again)))]
        pictures, boxes, backgrounds = zip(*collages, strict=True)
        loss, false_scores = learner.learn(np.stack(pictures), np.stack(boxes), recipe.rate_share(step))
        losses.append(loss)
        if steps.start:
            misleading.extend(compress(backgrounds, (score > _MISLED_FROM for score in false_scores)))
    return float(np.mean(losses))


def _ap50(weights: Path, validation: list[np.ndarray]) -> float:
    detector = load_drone_detector(weights, LEAST_SCORE)
    return round(average_precision([detector.detect([picture])[0] for picture in validation[::2]], validation[1::2]), 4)


def _fault(ap50: float, older: Path, validation: list[np.ndarray]) -> str | None:
    """Why the new weights may not take the older ones' name."""
    if older.exists():
        try:
            older_ap50 = _ap50(older, validation)
        except BadInput:
            return f"{older} is in the way, and is not a drone detector's weights"
        if older_ap50 > ap50:
            return f"their held-out AP50 is {ap50:.3f}, and that of {older} {older_ap50:.3f}"
    return f"their held-out AP50 is {ap50:.3f}, and usable ones reach {_LEAST_AP50}" if ap50 < _LEAST_AP50 else None
