"""Reads the authors' `droid.pth`, which the user supplies, without running any code that it may hold."""

import warnings
from pathlib import Path

import torch
from torch import Tensor

from app.errors import BadInput
from app.networks.droid.network import DroidNetwork

_MEND = (
    "Download droid.pth from the link in the README of github.com/princeton-vl/DROID-SLAM, "
    "and give it with --tracker-weights."
)
_MOST_BYTES = 200e6  # The real one has 16 MB.
_WIDER_HEADS = ("update.delta.2.", "update.weight.2.")  # Stored with a third channel that nothing reads.


def load_network(path: Path | None) -> DroidNetwork:
    if path is None:
        raise BadInput(f"DROID-SLAM needs its authors' weights. {_MEND}")
    stored, network = _read(path), DroidNetwork()
    tensors = {}
    for name, wanted in network.state_dict().items():
        tensor = stored.get(name)
        if not isinstance(tensor, Tensor):
            raise BadInput(f"{path} is not DROID-SLAM's checkpoint: it has no {name}. {_MEND}")
        tensors[name] = tensor = tensor[:2] if name.startswith(_WIDER_HEADS) and tensor.ndim else tensor
        if tensor.shape != wanted.shape:
            raise BadInput(f"{path} is not DROID-SLAM's checkpoint: {name} has the wrong shape. {_MEND}")
        if not tensor.isfinite().all():
            raise BadInput(f"{path} is damaged: {name} holds values that are not numbers. {_MEND}")
    network.load_state_dict(tensors)
    return network


def _read(path: Path) -> dict[str, object]:
    if not path.is_file():
        raise BadInput(f"There is no file {path}. {_MEND}")
    if path.stat().st_size > _MOST_BYTES:
        raise BadInput(f"{path} is far too large to be DROID-SLAM's checkpoint. {_MEND}")
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            stored = torch.load(file, map_location="cpu", weights_only=True)
    except PermissionError as error:
        raise BadInput(f"{path} may not be read. Change its permissions.") from error
    except Exception as error:  # The unpickler fails in a dozen ways, and advises loading unsafely.
        raise BadInput(f"{path} is cut off, or is not a checkpoint of plain tensors. {_MEND}") from error
    names = stored if isinstance(stored, dict) else {}
    return {str(name).removeprefix("module."): tensor for name, tensor in names.items()}
