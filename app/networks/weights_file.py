"""Our own networks' files: safetensors in half precision, marked with a format and its version."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import nn

from app.errors import BadInput
from app.networks.checkpoints import WrongWeights, load_into

_VERSION = "1"
Network = TypeVar("Network", bound=nn.Module)


def weights_bytes(network: nn.Module, kind: str, **notes: str) -> bytes:
    """`kind` is the word after `meshpilot train`."""
    tensors = {
        name: (tensor.half() if tensor.is_floating_point() else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    return safetensors.torch.save(tensors, {**notes, "format": f"meshpilot-{kind}", "format_version": _VERSION})


def read_weights(path: Path, kind: str, build: Callable[[Mapping[str, str]], Network]) -> Network:
    """`build` makes the blank network from the file's notes, and may raise WrongWeights."""
    mend = f"Give a file made by `meshpilot train {kind}`."
    if not path.is_file():
        raise BadInput(f"There is no weights file {path}. {mend}")
    try:
        with safe_open(path, framework="pt") as file:
            notes = file.metadata() or {}
            if notes.get("format") != f"meshpilot-{kind}":
                raise WrongWeights("holds another network's weights")
            if notes.get("format_version") != _VERSION:
                raise WrongWeights("is in a format that this version of meshpilot does not read")
            network = build(notes)
            load_into(network, {name: file.get_tensor(name) for name in file.keys()}, "this network")  # noqa: SIM118
    except WrongWeights as error:
        raise BadInput(f"{path} {error}. {mend}") from error
    except (SafetensorError, OSError) as error:
        raise BadInput(f"{path} is damaged, or is no safetensors file. {mend}") from error
    return network.eval()
