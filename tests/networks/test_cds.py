import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.networks.cds.estimator import Estimator
from app.networks.cds.geometry import Pairs
from app.networks.cds.network import CdsMvsNet
from app.networks.cds.tuned import tuned
from tests.networks.cds_recipe import recipe_network, reference_inputs, run_and_record

CAMERA = Camera(64, 64, 70.0, 60.0, 30.0, 33.0)
FEW = (8, 8, 8)


@pytest.fixture(scope="module")
def network():
    return recipe_network()


def small_inputs(batch=1, device="cpu"):
    """The motion is exactly sideways, which puts the epipoles at infinity."""
    pictures = torch.rand(batch, 3, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    poses = torch.eye(4).repeat(batch, 3, 1, 1)
    poses[:, 1, 0, 3], poses[:, 2, 1, 3] = 0.3, -0.2
    lenses = torch.tensor(CAMERA.matrix).repeat(batch, 3, 1, 1)
    tensors = pictures, lenses, poses, 2.0 + torch.arange(batch), torch.full((batch,), 0.1)
    return (*(tensor.to(device) for tensor in tensors), 32)


@pytest.mark.parametrize(("prepare", "mode"), [(lambda plain: plain, "half"), (tuned, "half"), (tuned, "full")])
def test_every_array_matches_the_authors_run(network, shared_data, prepare, mode):
    with np.load(shared_data("cds_reference") / "reference.npz") as reference:
        found = run_and_record(prepare(network), reference_inputs(reference), half=mode == "half")
        wanted = {name.removeprefix(f"{mode}_"): reference[name] for name in reference if name.startswith(f"{mode}_")}
    assert len(wanted) == {"half": 33, "full": 7}[mode]
    for name, array in wanted.items():
        assert found[name].shape == array.shape, name
        assert np.abs(found[name] - array).mean() <= (1e-2 if name == "epipoles" else 1e-4), name


def test_it_has_the_checkpoints_tensors(network):
    assert len(network.state_dict()) == 387
    assert sum(parameter.numel() for parameter in network.parameters()) == 981_622


@torch.inference_mode()
def test_tuned_layers_give_the_same_depths_in_a_batch_and_without_onednn(network, monkeypatch):
    *tensors, count = small_inputs(batch=2)
    fast = tuned(network)
    singly = [network(*(each[[row]] for each in tensors), count, hypothesis_counts=FEW).depth for row in range(2)]
    assert (fast(*tensors, count, hypothesis_counts=FEW).depth - torch.cat(singly)).abs().mean() < 1e-4
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    monkeypatch.delattr(torch, "mkldnn_convolution")
    assert (fast(*tensors, count, hypothesis_counts=FEW).depth - torch.cat(singly)).abs().mean() < 1e-4


def test_it_trains_in_bfloat16_and_no_gradient_reaches_an_earlier_stage():
    network = CdsMvsNet()
    with torch.autocast("cpu", torch.bfloat16):
        found = network(*small_inputs(batch=2), hypothesis_counts=FEW, true_depth=torch.full((2, 64, 64), 3.5))
    assert {value.dtype for stage in found.stages for value in vars(stage).values()} == {torch.float32}
    last = found.stages[-1]
    (found.depth.mean() + last.depth.mean() + last.true_similarity.mean() + last.curvature.mean()).backward()
    reached = {name for name, each in network.named_parameters() if each.grad is not None and each.grad.abs().sum() > 0}
    assert {"feature.conv00.conv.att_convs.0.weight", "stage_net.vis.2.3.bias", "refine_network.res.weight"} <= reached
    assert not [name for name in reached if name.startswith(("cost_regularization.0", "cost_regularization.1"))]


def test_the_true_depth_scores_as_a_hypothesis_there_does(network):
    with torch.inference_mode():
        first = network(*small_inputs(), hypothesis_counts=FEW, true_depth=torch.full((1, 64, 64), 2.0)).stages[0]
    assert torch.allclose(first.true_similarity, first.similarity[:, 0], atol=1e-4)


def test_it_leaves_no_tensor_on_the_cpu_and_reads_none_back(network):
    with torch.inference_mode():
        found = tuned(network, "meta")(*small_inputs(device="meta"), inverse=True)
    assert found.depth.is_meta and found.depth.shape == (1, 64, 64)


def test_a_gpu_may_not_round_its_convolutions_to_tf32():
    network, allowed, before = CdsMvsNet(), [], torch.backends.cudnn.allow_tf32
    network.feature.register_forward_pre_hook(lambda *_: allowed.append(torch.backends.cudnn.allow_tf32))
    _, lenses, poses, *_ = small_inputs()
    Estimator(network, "cpu")(
        np.zeros((3, 64, 64, 3), np.uint8), lenses[0].numpy(), poses[0].numpy(), np.arange(9, 0, -1)
    )
    assert allowed == [False] and torch.backends.cudnn.allow_tf32 == before


@given(st.tuples(*[st.floats(-0.3, 0.3)] * 6), st.floats(2, 1e4), st.booleans())
def test_a_pixel_lands_where_the_source_sees_its_point(motion, depth, inverse):
    source_from_reference, reference_from_world = (
        Pose.from_turn(motion[:3], motion[3:]),
        Pose.from_turn((1, 2, 0), (5, 0, 1)),
    )
    poses = torch.tensor(
        np.array([[reference_from_world.matrix, (source_from_reference @ reference_from_world).matrix]])
    )
    pairs = Pairs.of(torch.tensor(CAMERA.matrix).repeat(1, 2, 1, 1), poses, 0.5, inverse)
    x, y = pairs.landing(0, torch.full((1, 1, 16, 16), -1 / depth if inverse else depth), 0.5)
    seen = CAMERA.project(source_from_reference.apply(depth * CAMERA.rays(np.array([44.0, 12.0]))))
    assert (4 * float(x[0, 0, 3, 11]), 4 * float(y[0, 0, 3, 11])) == pytest.approx(seen, abs=1e-3)
    assert pairs.epipoles.isfinite().all()
