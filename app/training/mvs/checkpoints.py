"""What a run leaves at each check: the averaged weights, and all that it needs to carry on."""

import dataclasses
import json
from pathlib import Path

import safetensors.torch

from app.formats.atomic import write_atomically
from app.training.mvs.check import MvsCheck
from app.training.mvs.learner import Learner
from app.training.mvs.recipe import Recipe
from app.training.work_dir import RunState


class Checkpoints:
    def __init__(self, work_dir: Path, recipe: Recipe) -> None:
        self._recipe = json.dumps(dataclasses.asdict(recipe))
        self._state = RunState(work_dir, self._recipe)
        self.folder = self._state.folder

    def weights(self, check: MvsCheck) -> Path:
        return self.folder / f"step-{check.steps}.safetensors"

    def save(self, learner: Learner, checks: list[MvsCheck]) -> None:
        self.folder.mkdir(exist_ok=True)
        tensors = {
            name: (tensor.half() if tensor.is_floating_point() else tensor).cpu()
            for name, tensor in learner.average.state_dict().items()
        }
        notes = {"format": "meshpilot-cds-mvsnet", "format_version": "1", "recipe": self._recipe}
        write_atomically(
            self.weights(checks[-1]), safetensors.torch.save(tensors, notes | {"steps": str(learner.steps)})
        )
        self._state.save(learner, checks)

    def restore(self, learner: Learner) -> list[MvsCheck]:
        """The checks so far: none for a new run."""
        return self._state.restore(learner, MvsCheck)
