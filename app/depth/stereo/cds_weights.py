"""CDS-MVSNet from a file: our safetensors, or the authors' checkpoint. The content tells which, not the name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors

from app.errors import BadInput
from app.networks.cds.checkpoint import network_from
from app.networks.cds.network import CdsMvsNet
from app.networks.checkpoints import WrongWeights, read_checkpoint
from app.resources import resource_path

_FORMAT_VERSION = "1"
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
        return _read_safetensors(path)
    if head.lstrip().lower().startswith((b"<!doctype", b"<html", b"version https://git-lfs")):
        raise WrongWeights("is a web page or a link to the weights, and not the raw file")
    return read_checkpoint(path)


def _read_safetensors(path: Path) -> dict[str, object]:
    """One with no version is taken too: it may be the authors' weights, converted."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            if (file.metadata() or {}).get("format_version", _FORMAT_VERSION) != _FORMAT_VERSION:
                raise WrongWeights("was written by another version of meshpilot")
            return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (It is not a dict.)
    except safetensors.SafetensorError as error:
        raise WrongWeights("is damaged or cut short") from error
