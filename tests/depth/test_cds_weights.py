import pickle
import sys
import types
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from app.depth.stereo.cds_weights import load_network
from app.errors import BadInput
from tests.networks.cds_recipe import recipe_network

NAME = "stage_net.vis.0.0.bn.running_var"


@pytest.fixture(scope="module")
def tensors():
    return recipe_network().state_dict()


def refusal(path):
    with pytest.raises(BadInput) as caught:
        load_network(path)
    message = str(caught.value)
    assert str(path) in message and "\n" not in message
    return message


def assert_loads(path, tensors):
    loaded = load_network(path).state_dict()
    assert all(torch.equal(loaded[name], tensor.to(loaded[name].dtype)) for name, tensor in tensors.items())


@pytest.mark.parametrize("zipped", [True, False])
def test_a_checkpoint_of_the_authors_form_loads_without_their_classes(tmp_path, monkeypatch, tensors, zipped):
    class ConfigParser:
        __module__, __qualname__ = "parse_config", "ConfigParser"

        def __setstate__(self, state):
            pytest.fail("Foreign code ran.")

    class PosixPath:  # Python's own has moved between modules, and Windows cannot make one.
        __module__, __qualname__ = "pathlib", "PosixPath"

        def __reduce__(self):
            return PosixPath, ("saved", "models")

    config = ConfigParser()
    config.save_dir, config.options = PosixPath(), {"arch": {"ndepths": [48, 32, 8]}}
    state = {f"module.{name}": tensor for name, tensor in tensors.items()}
    monkeypatch.setitem(sys.modules, "parse_config", types.SimpleNamespace(ConfigParser=ConfigParser))
    with monkeypatch.context() as saving:
        saving.setitem(sys.modules, "pathlib", types.SimpleNamespace(PosixPath=PosixPath))
        saved = {"epoch": 30, "state_dict": state, "config": config}
        torch.save(saved, str(tmp_path / "cds.ckpt"), _use_new_zipfile_serialization=zipped)
    assert_loads(tmp_path / "cds.ckpt", tensors)


def test_safetensors_load_in_float16_and_under_any_name(tmp_path, tensors):
    halves = {name: tensor.half() for name, tensor in tensors.items()}
    save_file(halves, tmp_path / "weights.ckpt")
    assert_loads(tmp_path / "weights.ckpt", halves)


@pytest.mark.parametrize("save", [torch.save, lambda saved, path: path.write_bytes(pickle.dumps(saved, protocol=2))])
def test_any_other_class_is_refused_without_running(tmp_path, save):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    save({"state_dict": {}, "config": Toucher()}, tmp_path / "other.ckpt")
    assert "never loaded" in refusal(tmp_path / "other.ckpt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({NAME: None}, f"no tensor {NAME}"),
        ({NAME: torch.ones(3)}, "has shape [3], not [16]"),
        ({NAME: torch.full((16,), torch.nan)}, "impossible values"),
        ({NAME: -torch.ones(16)}, "impossible values"),
        ({"more": torch.ones(1)}, "has no 'more'"),
    ],
)
def test_other_tensors_are_refused(tmp_path, tensors, change, cause):
    save_file({name: each for name, each in (tensors | change).items() if each is not None}, tmp_path / "weights")
    assert cause in refusal(tmp_path / "weights")


def test_a_wrong_or_damaged_file_gets_one_line(tmp_path, tensors):
    path = tmp_path / "weights"
    assert "Cannot read" in refusal(path) and "Cannot read" in refusal(tmp_path)
    for save in (torch.save, save_file):
        save(dict(tensors), path)
        path.write_bytes(path.read_bytes()[:-1000])
        assert "damaged" in refusal(path)
    for content, cause in ((b"", "damaged"), (b"\n\n<!DOCTYPE html><html>", "web page")):
        path.write_bytes(content)
        assert cause in refusal(path)
    torch.save([1, 2], path)
    assert "no named tensors" in refusal(path)
    save_file({NAME: torch.ones(1)}, path, {"format_version": "2"})
    assert "another version" in refusal(path)
    with path.open("wb") as file:
        file.truncate(65_000_000)
    assert "over 64 MB" in refusal(path)
