import cv2
import numpy as np
import pytest
import torch
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from app.cli.commands import depth
from app.cli.trainers import depth as train_depth
from app.cli.trainers import ensemble as train_ensemble
from app.errors import BadInput
from app.networks.mono.design import Design, Encoder
from app.networks.mono.files import load_ensemble
from app.resources import resource_path
from app.training.depth import run as depth_run
from app.training.depth.data_sets import DataSet
from app.training.depth.depth_files import depth_png, read_depth
from app.training.depth.losses import mean_loss
from app.training.depth.pairs import Pair
from app.training.depth.recipe import Loss, Method, Recipe
from app.training.depth.run import DepthCheck, run_training
from app.training.depth.scores import Trial
from app.training.depth.shares import error_products, fit_shares, rmse_m
from app.training.learning_curve import Curve

FLOOR_M = np.linspace(6, 1, 72, dtype=np.float32)[:, None].repeat(96, 1)
NOISE = np.random.default_rng(0).integers(0, 256, (72, 96, 3), np.uint8)


@pytest.fixture
def data(tmp_path):
    for name in ("train/a/0", "train/b/0", "test/0"):
        (picture := tmp_path / "data" / f"{name}.png").parent.mkdir(parents=True)
        cv2.imencode(".png", NOISE)[1].tofile(picture)
        picture.with_name("0_depth.png").write_bytes(depth_png(FLOOR_M))
    return tmp_path / "data"


def run(module, *arguments):
    return CliRunner().invoke(module.command, list(map(str, arguments)), catch_exceptions=False).output


@pytest.mark.parametrize(
    ("loss", "expected"), [(Loss.MAE, 2), (Loss.MSE, 25.5 / 3), (Loss.BERHU, (0.5 + 13 + 0.5) / 3)]
)
def test_the_losses_and_a_perfect_batch(loss, expected):
    assert mean_loss(loss, torch.tensor([0.5, -5, 0.5])).item() == pytest.approx(expected)
    errors = torch.zeros(3, requires_grad=True)
    mean_loss(loss, errors).backward()
    assert not errors.grad.any()


def test_no_gradient_passes_through_berhus_knee():
    errors = torch.tensor([0.5, -5], requires_grad=True)
    mean_loss(Loss.BERHU, errors).backward()
    assert errors.grad.tolist() == pytest.approx([0.5, -2.5])


def test_the_five_measures_count_known_pixels_only():
    estimate_m = np.array([[2, 2.6, 1.2, 4, 99]], np.float32)
    pairs = [lambda: Pair("", NOISE[:1, :5], np.array([[2.0, 2, 2, 2, 0]]))]
    scores = Trial().score(lambda *_: estimate_m, pairs)
    assert (scores.rmse_m, scores.rel, *scores.deltas) == pytest.approx((1.25**0.5, 0.425, 0.25, 0.5, 0.75))


def test_depth_of_no_scale_is_scored_only_when_aligned():
    pairs = [lambda: Pair("relative", NOISE, FLOOR_M, is_metric=False)]
    assert Trial(align=True, crop=True).score(lambda *_: 3 * FLOOR_M, pairs).rel < 1e-6
    with pytest.raises(BadInput, match="--align"):
        Trial().score(lambda *_: FLOOR_M, pairs)


@settings(max_examples=8)
@given(st.integers(2, 6), st.integers(0, 999))
def test_both_searches_reach_the_least_squares_optimum(count, seed):
    rng = np.random.default_rng(seed)
    truth_m = rng.uniform(1, 5, 300)
    estimates_m = truth_m + rng.normal(0.2, 0.3, (count, count)) @ rng.normal(size=(count, 300))
    products = error_products([(estimates_m, truth_m)])
    shares = np.array([fit_shares(method, products) for method in Method])
    assert (shares >= 0).all() and shares.sum(axis=1) == pytest.approx(1)
    mean_m, genetic_m, swarm_m, least_m = errors_m = rmse_m(products, shares)
    assert errors_m == pytest.approx(np.sqrt(np.mean((shares @ estimates_m - truth_m) ** 2, axis=1)))
    assert least_m - 1e-6 <= min(genetic_m, swarm_m) <= max(genetic_m, swarm_m) <= min(1.02 * least_m, mean_m + 1e-6)


def test_an_interrupted_run_ends_with_the_weights_of_an_unbroken_one(data, tmp_path):
    def interrupt_at_a_check(line):
        if line.startswith("step"):
            raise KeyboardInterrupt

    design, said = Design(sparse=True, width_px=64), []
    recipe = Recipe(design=design, steps=4, batch=2, pretrained=False, frozen=True, reuse=2, steps_per_check=2)
    whole, resumed = tmp_path / "whole.safetensors", tmp_path / "resumed.safetensors"
    run_training(recipe, DataSet(data), whole, tmp_path, "cpu", said.append)
    with pytest.raises(KeyboardInterrupt):
        run_training(recipe, DataSet(data), resumed, tmp_path, "cpu", interrupt_at_a_check)
    run_training(recipe, DataSet(data), resumed, tmp_path, "cpu", said.append)
    assert said[-2].startswith("Carrying on from step 2") and not list(tmp_path.glob("v1-run-*"))
    torch.testing.assert_close(load_ensemble(resumed).state_dict(), load_ensemble(whole).state_dict(), rtol=0, atol=0)


def test_a_model_is_trained_joined_scored_and_used_from_the_command_line(data, tmp_path):
    model, joined, written = tmp_path / "a.safetensors", tmp_path / "joined.safetensors", tmp_path / "depth.png"
    training = "--data", data, "--out", model, "--width", 64, "--steps", 12, "--batch", 2, "--from-scratch"
    run(train_depth, *training, "--frozen-encoder", "--reuse", 6)
    assert Curve[DepthCheck].model_validate_json(model.with_suffix(".curve.json").read_bytes()).checks[-1].steps == 12
    with pytest.raises(BadInput, match="--force"):
        run(train_depth, *training)

    joining = model, resource_path("models") / "sparse-to-dense.safetensors", "--data", data, "--out", joined
    run(train_ensemble, *joining, "--method", "mean")
    assert list(load_ensemble(joined).shares) == [0.5, 0.5]
    run(train_ensemble, *joining, "--force")
    assert load_ensemble(joined).shares[1] > 0.9  # Twelve steps are no match for the shipped model.
    assert "1 of 1 test pictures, 200 points" in run(depth, "score", "--weights", joined, "--data", data)

    (tmp_path / "sparse.png").write_bytes(depth_png(FLOOR_M * (NOISE[..., 0] < 8)))
    estimate = "estimate", data / "test" / "0.png", "--weights", joined, "--out", written
    with pytest.raises(BadInput, match="--sparse"):
        run(depth, *estimate)
    run(depth, *estimate, "--sparse", tmp_path / "sparse.png")
    assert np.median(np.abs(read_depth(written)[0] / FLOOR_M - 1)) < 0.05


def test_the_papers_encoder_and_loss_can_be_chosen(data, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(depth_run, "run_training", lambda recipe, *_: asked.append(recipe))
    run(train_depth, "--data", data, "--out", tmp_path / "a.safetensors", "--encoder", "densenet161", "--loss", "mse")
    assert asked == [Recipe(design=Design(encoder=Encoder.DENSENET_161), loss=Loss.MSE)]
