"""Weights from a file that torch saved, such as a paper's checkpoint. No code in the file ever runs."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn

_FOREIGN_CLASSES = ("parse_config.ConfigParser", "pathlib.PosixPath")  # CDS-MVSNet's holds its settings too.


class WrongWeights(ValueError):
    """The message completes a sentence that starts with the file's name."""


class _Inert:
    def __init__(self, *_: object, **__: object) -> None:
        pass

    def __setstate__(self, _: object) -> None:
        pass


def read_checkpoint(path: Path) -> Mapping[object, object]:
    try:
        with (
            path.open("rb") as file,
            torch.serialization.safe_globals([(_Inert, name) for name in _FOREIGN_CLASSES]),
            warnings.catch_warnings(action="ignore"),
        ):
            saved = torch.load(file, map_location="cpu", weights_only=True)
    except PermissionError as error:
        raise WrongWeights("may not be read") from error
    except Exception as error:  # A damaged pickle can raise anything, and torch's text advises turning the guard off.
        if "GLOBAL" in str(error):
            raise WrongWeights("holds Python objects other than weights, which are never loaded") from error
        raise WrongWeights("is damaged, or is no checkpoint") from error
    tensors = saved.get("state_dict", saved) if isinstance(saved, Mapping) else None
    if not isinstance(tensors, Mapping):
        raise WrongWeights("holds no named tensors")
    return tensors


def by_name(tensors: Mapping[object, object]) -> dict[str, object]:
    """Without the prefix that training on several GPUs adds."""
    return {str(name).removeprefix("module."): tensor for name, tensor in tensors.items()}


def load_into(network: nn.Module, given: Mapping[str, object], title: str) -> None:
    wanted = network.state_dict()
    for name, blank in wanted.items():
        tensor = given.get(name)
        if not isinstance(tensor, Tensor):
            raise WrongWeights(f"is not {title}'s weights: it has no tensor {name}")
        if tensor.numel() != blank.numel() or (blank.dim() and tensor.shape != blank.shape):
            raise WrongWeights(f"is of another network: {name} has shape {list(tensor.shape)}, not {list(blank.shape)}")
        if blank.is_floating_point() and not _is_sound(name, tensor):
            raise WrongWeights(f"is damaged: {name} holds impossible values")
    if surplus := given.keys() - wanted.keys():
        raise WrongWeights(f"is of another network: {title} has no {min(surplus)[:80]!r}")
    network.load_state_dict(given)


def _is_sound(name: str, tensor: Tensor) -> bool:
    if not tensor.is_floating_point() or tensor.layout != torch.strided or tensor.is_meta:
        return False
    values = tensor.float()
    return bool(values.isfinite().all()) and not (name.endswith("running_var") and bool((values < 0).any()))
