"""CDS-MVSNet from a file: our safetensors, or the authors' checkpoint. The content tells which, not the name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch

from app.errors import BadInput
from app.networks.cds.checkpoint import WrongWeights, network_from, read_checkpoint
from app.networks.cds.network import CdsMvsNet
from app.resources import resource_path

_MAX_MB = 64  # The weights take 4 MB, and an optimiser's state beside them twice that.
_HEAD_BYTES = 256
_MEND = "Give the authors' cds_mvsnet.ckpt, or a file from `meshpilot train mvs`."


def load_network(weights: Path | None) -> CdsMvsNet:
    """None is our own weights."""
    path = weights or resource_path("models") / "cds-mvsnet.safetensors"
    try:
        return network_from(_read(path))
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror or error}. {_MEND}") from error
    except WrongWeights as error:
        raise BadInput(f"{path} {error}. {_MEND}") from error


def _read(path: Path) -> Mapping[Any, object]:
    if path.stat().st_size > _MAX_MB * 1e6:
        raise WrongWeights(f"is over {_MAX_MB} MB, and CDS-MVSNet's weights take 4 MB")
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head[8:9] == b"{":  # After the length of the header.
        try:
            return safetensors.torch.load(path.read_bytes())
        except (safetensors.SafetensorError, KeyError) as error:  # The latter for a type that torch lacks.
            raise WrongWeights("is damaged or cut short") from error
    if head.lstrip().lower().startswith((b"<!doctype", b"<html", b"version https://git-lfs")):
        raise WrongWeights("is a web page or a link to the weights, and not the raw file")
    return read_checkpoint(path)
