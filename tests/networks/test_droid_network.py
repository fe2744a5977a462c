import pickle

import numpy as np
import pytest
import torch

from app.errors import BadInput
from app.geometry.camera import Camera
from app.networks.droid import correlation
from app.networks.droid.checkpoint import load_network
from app.networks.droid.graph import Edge, Node, Updater
from app.networks.droid.network import DroidNetwork, NetworkOperator
from app.networks.droid.operator import Question
from app.networks.droid.projection import Grid
from benchmarks.droid_update import recipe_network


@pytest.fixture(scope="module")
def network():
    return recipe_network()


@pytest.fixture(scope="module")
def reference(shared_data):
    with np.load(shared_data("droid_reference") / "reference.npz") as arrays:
        return {name: torch.from_numpy(array) for name, array in arrays.items()}


def assert_matches(reference, **found):
    for name, array in found.items():
        assert array.shape == reference[name].shape, name
        assert (array - reference[name]).abs().mean() <= 1e-4 * reference[name].std(), name


def test_the_network_matches_its_reference(network, reference):
    assert sum(tensor.numel() for tensor in network.state_dict().values()) == 4_002_565
    features, (hidden, context) = network.features(reference["images"]), network.hidden_and_context(reference["images"])
    assert_matches(reference, fmap=features, hidden=hidden[:, ::2], context=context[:, ::2])
    matches_px = reference["lookup_coords"].permute(2, 0, 1)[None]
    assert_matches(reference, lookup=correlation.look_up(features[:1], features[1:2], matches_px)[0])

    sources, pooling = reference["ii"], network.update.agg
    inputs = hidden[sources], context[sources], reference["corr"].float(), reference["motion"].float()
    hidden, delta, weight = network.update(*inputs)
    assert_matches(reference, hidden_out=hidden[:, ::2], delta=delta.movedim(1, -1), weight=weight.movedim(1, -1))
    summary = pooling(hidden[sources.argsort()], [2, 1])
    assert_matches(reference, eta=pooling.damping(summary))


def test_the_operator_gives_the_network_the_right_frames_and_states(network, reference):
    operator, images = NetworkOperator(network, "cpu"), reference["images"]
    encoded = [operator.encode("", image.numpy()) for image in images]
    matches_px, motion_px = reference["lookup_coords"].permute(2, 0, 1)[None], 100 * reference["motion"][:1].float()
    hidden, context = network.hidden_and_context(images[:1])
    state = None
    for _ in range(2):
        question = Question(encoded[:1], encoded[1:2], [1], [state], matches_px.flatten(2), motion_px.flatten(2))
        answer = operator.answer(question)
        hidden, delta, weight = network.update(hidden, context, reference["lookup"][None], motion_px.clamp(-64, 64))
        assert torch.allclose(answer.corrections_px, delta.flatten(2), atol=0.01)
        assert torch.allclose(answer.weights, weight.flatten(2), atol=0.01)
        state = answer.states[0]


def test_looking_up_a_few_edges_at_a_time_changes_nothing(monkeypatch):
    generator = torch.Generator().manual_seed(0)
    inputs = (*torch.randn(2, 3, 128, 9, 11, generator=generator), 12 * torch.rand(3, 2, 9, 11, generator=generator))
    whole = correlation.look_up(*inputs)
    monkeypatch.setattr(correlation, "_MOST_CELLS", 1)
    assert torch.allclose(correlation.look_up(*inputs), whole, atol=1e-5)


def test_another_device_runs_in_half_precision_with_no_tensor_left_behind():
    grid = Grid(Camera.centred(8, 8, 8.0), "meta")
    updater = Updater(grid, NetworkOperator(DroidNetwork(), "meta"))
    encoded = updater.operator.encode("", np.zeros((64, 64, 3), np.uint8))
    node = Node(0, "", encoded, np.eye(4), torch.ones_like(grid.pixels[0]))
    updater.revise([edge := Edge(node, node)])
    terms = grid.linearised(np.eye(4)[None], node.inverse_depths[None], edge.goals_px[None], edge.weights[None])
    assert (edge.state.dtype, terms.dtype, terms.device.type) == (torch.float16, torch.float32, "meta")


@pytest.mark.parametrize("zipped", [True, False])
def test_a_checkpoint_in_the_authors_form_is_read(network, tmp_path, zipped):
    stored = {
        f"module.{name}": torch.cat([tensor, tensor[:1] + 1]) if len(tensor) == 2 else tensor
        for name, tensor in network.state_dict().items()
    }
    assert stored["module.update.weight.2.weight"].shape == (3, 128, 3, 3)
    torch.save(stored, tmp_path / "droid.pth", _use_new_zipfile_serialization=zipped)
    loaded = load_network(tmp_path / "droid.pth").state_dict()
    assert all(torch.equal(loaded[name], tensor) for name, tensor in network.state_dict().items())


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "no file"),
        (lambda path: path.write_text("<html>Google Drive cannot scan this file</html>"), "no checkpoint"),
        (lambda path: path.write_bytes(b"PK\x03\x04"), "damaged"),
        (lambda path: path.write_bytes(pickle.dumps(Touches(path.with_name("ran")))), "never loaded|no checkpoint"),
        (lambda path: torch.save(torch.ones(3), path), "no named tensors"),
        (lambda path: torch.save({"fnet.conv1.weight": torch.ones(3)}, path), "has shape"),
        (lambda path: torch.save({"fnet.conv1.weight": torch.full((32, 3, 7, 7), torch.nan)}, path), "damaged"),
    ],
)
def test_a_wrong_file_gets_one_line(tmp_path, write, cause):
    write(tmp_path / "droid.pth")
    with pytest.raises(BadInput, match=rf"\A.*({cause}).*princeton-vl/DROID-SLAM.*\Z"):
        load_network(tmp_path / "droid.pth")
    assert not (tmp_path / "ran").exists()


def test_with_no_file_the_message_says_where_to_get_it():
    with pytest.raises(BadInput, match=r"github\.com/princeton-vl/DROID-SLAM.*--tracker-weights"):
        load_network(None)
