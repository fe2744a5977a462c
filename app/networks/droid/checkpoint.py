"""Reads the authors' `droid.pth`, which the user supplies, without running any code that it may hold."""

from pathlib import Path

from torch import Tensor

from app.errors import BadInput
from app.networks.checkpoints import WrongWeights, by_name, load_into, read_checkpoint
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
    if not path.is_file():
        raise BadInput(f"There is no file {path}. {_MEND}")
    network = DroidNetwork()
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise WrongWeights("is far too large to be DROID-SLAM's checkpoint")
        tensors = by_name(read_checkpoint(path))
        for name, tensor in tensors.items():
            if name.startswith(_WIDER_HEADS) and isinstance(tensor, Tensor) and tensor.ndim:
                tensors[name] = tensor[:2]
        load_into(network, tensors, "DROID-SLAM")
    except WrongWeights as error:
        raise BadInput(f"{path} {error}. {_MEND}") from error
    return network
