import dataclasses

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from app.cli.commands.train import command
from app.errors import BadInput, MeshpilotError
from app.planning.orbit.polar import Variant
from app.planning.orbit.q_weights import QWeights
from app.settings import load_settings
from app.training.ddqn import run
from app.training.ddqn.curve import Curve
from app.training.ddqn.learner import Checkpoint, train
from app.training.ddqn.q_network import build_network, export
from app.training.ddqn.recipe import PAPER_RECIPE, EpsilonDecay, Recipe
from app.training.ddqn.run import validate


@pytest.mark.parametrize("variant", Variant)
def test_the_saved_network_gives_torchs_values(tmp_path, variant):
    torch.manual_seed(0)
    network = build_network(variant)
    states = 3 * torch.randn(64, variant.state_size) + 1
    optimiser = torch.optim.Adam(network.parameters(), lr=0.05)
    for _ in range(5):  # Moves BatchNorm's gains and statistics off their first values.
        (network(states) - 1).square().mean().backward()
        optimiser.step()
    (tmp_path / "weights").write_bytes(export(network, variant).to_bytes({}))
    loaded = QWeights.load(tmp_path / "weights")
    assert loaded.variant is variant
    assert loaded.values(states.numpy()) == pytest.approx(network.eval()(states).detach().numpy(), rel=1e-3, abs=1e-3)


def test_a_short_run_learns_to_hold_the_stand_off():
    first, *_, last = train(Recipe(steps=6000))
    before, after = validate(first.weights, first.steps), validate(last.weights, last.steps)
    assert after.failures == 0
    assert after.rms_error_m < min(0.3, before.rms_error_m)


def test_a_seed_repeats_the_papers_run():
    recipe = dataclasses.replace(PAPER_RECIPE, steps=60)
    first, again, other = (
        list(train(dataclasses.replace(recipe, seed=seed)))[-1].weights.values(np.ones(2)) for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).all()


@pytest.mark.parametrize(
    ("decay", "steps", "episodes", "expected"),
    [
        (EpsilonDecay.EPISODE, 10**6, 2500, 0.135),
        (EpsilonDecay.STEP, 2500, 5, 0.135),
        (EpsilonDecay.STEP, 10**6, 2500, 0.01),
        (EpsilonDecay.RUN, 625_000, 0, 0.1),
    ],
)
def test_the_readings_of_epsilon(decay, steps, episodes, expected):
    recipe = dataclasses.replace(PAPER_RECIPE, epsilon_decay=decay)
    assert recipe.epsilon(steps, episodes) == pytest.approx(expected, abs=0.001)


def linear_weights(variant, gain):
    """With a positive gain it flies outward when too near and inward when too far; with a negative one it crashes."""
    weight = np.zeros((6, variant.state_size))
    weight[:, 1] = gain * (np.array([-1, 0, 1, 0, 0, 0]) if variant is Variant.PAPER else np.array([-1, 0, 0, 0, 1, 0]))
    return QWeights(variant, ((weight, np.zeros(6)),))


def training_that_yields(monkeypatch, recipe, gains):
    checkpoints = [
        Checkpoint(recipe.steps * number // len(gains), linear_weights(recipe.variant, gain), ())
        for number, gain in enumerate(gains, start=1)
    ]
    asked = []
    monkeypatch.setattr(run, "train", lambda recipe: asked.append(recipe) or checkpoints)
    return asked


def train_ddqn(*arguments):
    return CliRunner().invoke(command, ["ddqn", *map(str, arguments)], catch_exceptions=False).output


def test_the_papers_run_keeps_its_best_checkpoint_in_the_data_folder(monkeypatch):
    asked = training_that_yields(monkeypatch, PAPER_RECIPE, gains=[1, -1])
    assert f"weights of step {PAPER_RECIPE.steps // 2:,}" in train_ddqn("--paper", "--epsilon-decay", "episode")
    assert asked == [dataclasses.replace(PAPER_RECIPE, epsilon_decay=EpsilonDecay.EPISODE)]
    path = load_settings().data_dir / "models" / "ddqn-paper.safetensors"
    assert QWeights.load(path).values(np.array([1.0, 1.0])).argmax() == 2
    assert Curve.load(path.with_suffix(".curve.json")).variant is Variant.PAPER


def test_weights_that_crash_never_replace_older_ones(tmp_path, monkeypatch):
    training_that_yields(monkeypatch, Recipe(), gains=[-1])
    (tmp_path / "ddqn.safetensors").write_bytes(b"older")
    with pytest.raises(MeshpilotError, match=r"ddqn\.rejected\.safetensors failed"):
        train_ddqn("--out", tmp_path, "--force")
    assert (tmp_path / "ddqn.safetensors").read_bytes() == b"older"


def test_a_folder_that_cannot_be_written_is_refused_before_training(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "train", pytest.fail)
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match="Cannot write"):
        train_ddqn("--out", tmp_path / "file" / "models")
