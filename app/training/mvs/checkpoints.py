"""What a run leaves at each check: the averaged weights, and all that it needs to carry on."""

import dataclasses
import io
import json
import zlib
from pathlib import Path

import safetensors.torch
import torch

from app.errors import BadInput
from app.training.mvs.curve import Check, Curve
from app.training.mvs.learner import Learner
from app.training.mvs.recipe import Recipe
from app.training.out_dir import replace_file


class Checkpoints:
    """Each recipe has its own folder, so no run takes up or spoils another's."""

    def __init__(self, work_dir: Path, recipe: Recipe) -> None:
        self._recipe = json.dumps(dataclasses.asdict(recipe))
        self.folder = work_dir / f"v1-run-{zlib.crc32(self._recipe.encode()):08x}"
        self._state = self.folder / "state.pt"

    def weights(self, check: Check) -> Path:
        return self.folder / f"step-{check.steps}.safetensors"

    def save(self, learner: Learner, checks: list[Check]) -> None:
        self.folder.mkdir(exist_ok=True)
        tensors = {
            name: (tensor.half() if tensor.is_floating_point() else tensor).cpu()
            for name, tensor in learner.average.state_dict().items()
        }
        notes = {"format": "meshpilot-cds-mvsnet", "format_version": "1", "recipe": self._recipe}
        replace_file(self.weights(checks[-1]), safetensors.torch.save(tensors, notes | {"steps": str(learner.steps)}))
        state = io.BytesIO()
        torch.save({"learner": learner.state(), "curve": Curve(checks=tuple(checks)).model_dump_json()}, state)
        replace_file(self._state, state.getvalue())

    def restore(self, learner: Learner) -> list[Check]:
        """The checks so far: none for a new run."""
        if not self._state.exists():
            return []
        try:
            state = torch.load(self._state, map_location="cpu", weights_only=True)
            learner.restore(state["learner"])
            return list(Curve.model_validate_json(state["curve"]).checks)
        except Exception as error:  # A damaged pickle can raise anything.
            raise BadInput(f"{self._state} is damaged. Delete it to start the run again.") from error
