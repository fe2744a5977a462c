"""Teaches the fusion network all 768 states. It is a table, so none is held out: a wrong row would be a crash."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from app.errors import MeshpilotError
from app.formats.atomic import write_atomically
from app.networks.fusion import FILE_NAME, KIND, FusionNet
from app.networks.weights_file import weights_bytes
from app.planning.fusion.rule import all_states, ruled_action
from app.training.learning_curve import ClassifierCheck, save_curve
from app.training.out_dir import prepare_out_dir

_MOST_STEPS, _CHECK_EVERY = 10_000, 25
_RATE = 0.01
_MARGIN = 2.0  # By which the right action must lead, so that no rounding changes it.


def train_fusion(out_dir: Path, seed: int, say: Callable[[str], None]) -> Path:
    prepare_out_dir(out_dir)
    torch.manual_seed(seed)
    states = list(all_states())
    inputs = torch.from_numpy(np.stack([state.inputs for state in states]))
    actions = torch.tensor([ruled_action(state) for state in states])
    network, checks = FusionNet(), []
    optimiser = torch.optim.Adam(network.parameters(), _RATE)
    for step in range(_MOST_STEPS):
        scores = network(inputs)
        loss = functional.cross_entropy(scores, actions)
        if step % _CHECK_EVERY == 0:
            best = scores.detach().topk(2)
            right = best.indices[:, 0] == actions
            checks.append(ClassifierCheck(steps=step, loss=loss.item(), accuracy=right.float().mean().item()))
            if right.all() and (best.values[:, 0] - best.values[:, 1]).min() > _MARGIN:
                say(f"All {len(states)} states are right after {step:,} steps.")
                path = out_dir / FILE_NAME
                write_atomically(path, weights_bytes(network, KIND))
                save_curve(
                    path, checks, "Fusion network", "All states: accuracy (%)", lambda check: 100 * check.accuracy
                )
                return path
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    raise MeshpilotError("The network did not learn every state, so nothing was saved. Try another --seed.")
