import json

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

from app.depth.single import SingleImageDepth
from app.errors import BadInput
from app.networks.mono.design import Design, Encoder
from app.networks.mono.ensemble import Ensemble
from app.networks.mono.files import ensemble_bytes, load_ensemble
from app.networks.mono.hints import hints_from
from app.networks.mono.network import DepthNetwork
from app.networks.mono.planes import CONTROL_COUNT, log_depth_from_planes
from app.resources import resource_path
from app.training.depth.data_sets import DataSet
from app.training.depth.pairs import Split
from app.training.depth.scores import Trial
from benchmarks.single_depth import interpolated

PLAIN = np.full((312, 416, 3), 180, np.uint8)


@pytest.fixture(scope="module")
def shipped():
    return SingleImageDepth()


def slanted_wall_m(pixels):
    return 1 / (0.5 - pixels[..., 0] / 1600)


def round_the_middle(count):
    pixels = np.random.default_rng(0).uniform(0, (415, 311), (count, 2))
    return pixels[np.linalg.norm(pixels - (208, 156), axis=1) > 90]


@pytest.mark.parametrize("count", [150, 20_000])
def test_a_plain_wall_is_filled_in_straight_ahead(shipped, count):
    pixels = round_the_middle(count)
    depth_m = shipped.dense(PLAIN, pixels, slanted_wall_m(pixels))
    assert depth_m.shape == (72, 96) and depth_m.dtype == np.float32
    ratios = depth_m / slanted_wall_m((np.indices((96, 72)).T + 0.5) * 416 / 96)
    assert np.abs(ratios[24:48, 36:60] - 1).max() < 0.12  # The card states this limit.


def test_depth_has_the_points_scale_and_unusable_points_change_nothing(shipped):
    pixels = round_the_middle(100)
    depths_m = slanted_wall_m(pixels)
    junk_pixels = [(-5, 3), (416, 10), (np.nan, 4), (208, 156), (200, 150), (210, 160), (205, 140)]
    junk_m = [1, 1, 1, np.nan, np.inf, 0, -2]
    scaled_m = shipped.dense(PLAIN, np.vstack([pixels, junk_pixels]), np.append(7 * depths_m, junk_m))
    assert scaled_m == pytest.approx(7 * shipped.dense(PLAIN, pixels, depths_m), rel=1e-3)


@pytest.mark.parametrize(
    "pixels",
    [np.empty((0, 2)), round_the_middle(11), np.full((50, 2), 20.0), np.arange(300.0).repeat(2).reshape(-1, 2)],
    ids=["none", "few", "in one place", "on a line"],
)
def test_too_few_points_give_no_depth(shipped, pixels):
    assert shipped.dense(PLAIN, pixels, np.ones(len(pixels))) is None


def test_an_upright_grey_picture_keeps_its_aspect(shipped):
    pixels = np.random.default_rng(0).uniform(0, (89, 159), (60, 2))
    height, width = shipped.dense(np.zeros((160, 90), np.uint8), pixels, np.ones(60)).shape
    assert width / height == pytest.approx(90 / 160, rel=0.03)


@given(st.floats(-0.01, 0.01), st.floats(-0.01, 0.01), st.integers(0, 99))
def test_the_planes_of_points_on_one_plane_are_that_plane(across, down, seed):
    def inverse(pixels):
        return 1 + pixels @ (across, down)

    pixels = np.random.default_rng(seed).uniform(0, 15, (40, 2))
    hints = hints_from(pixels, 1 / inverse(pixels), (16, 16), (16, 16))
    controls = torch.zeros(1, CONTROL_COUNT, 16, 16)
    controls[:, 1:4] = torch.tensor([20.0, -20, -20])[:, None, None]  # Planes alone, limp, and of every neighbour.
    given_ = (torch.from_numpy(each[None]) for each in (hints.maps[0], hints.points, hints.neighbours))
    depth_m = hints.median_m * log_depth_from_planes(controls, *given_, torch.arange(256)).exp().numpy()
    assert depth_m.reshape(16, 16) == pytest.approx(1 / inverse(np.indices((16, 16)).T), rel=0.005)


@pytest.mark.parametrize(("encoder", "sparse"), [(Encoder.RESNET_50, True), (Encoder.DENSENET_169, False)])
def test_the_other_kinds_of_encoder_fit_the_decoder(encoder, sparse):
    pixels = round_the_middle(100)
    network = DepthNetwork(Design(encoder=encoder, sparse=sparse, width_px=72))
    depth_m = Ensemble([network]).estimate(PLAIN, (pixels, np.full(len(pixels), 9.0)))
    assert depth_m.shape == (28, 36) and np.median(depth_m) == pytest.approx(9, rel=0.1)


def test_a_file_that_is_no_depth_model_is_named(tmp_path):
    whole = ensemble_bytes(load_ensemble(None))

    def with_members(members):
        notes = {"format": "meshpilot-depth", "format_version": "1", "members": json.dumps(members)}
        return safetensors.torch.save({}, notes)

    for content, cause in [
        (whole[:-100], "damaged"),
        ((resource_path("models") / "cds-mvsnet.safetensors").read_bytes(), "another network"),
        (with_members([{"design": {"encoder": "vgg"}, "share": 1}]), "list of members"),
        (with_members([{"design": {}, "share": 0.5}]), "add up to 1"),
        (with_members([{"design": {}, "share": 0.01}] * 100), "limit of 16"),
    ]:
        (tmp_path / "weights").write_bytes(content)
        with pytest.raises(BadInput, match=cause):
            SingleImageDepth(tmp_path / "weights")


def test_the_shipped_model_beats_interpolation_on_real_photos(shipped, shared_data):
    pairs, trial = DataSet(shared_data("indoor_depth") / "metric").pairs(Split.TEST)[::2], Trial(points=200)
    scores = trial.score(lambda image, points: shipped.dense(image, *points), pairs)
    assert scores.deltas[0] >= 0.9
    assert scores.rmse_m < min(each.rmse_m for each in trial.score_each(interpolated, pairs))
