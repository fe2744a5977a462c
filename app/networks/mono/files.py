"""The file of a model or an ensemble. Its notes hold each member's design and share."""

import math
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from app.networks.checkpoints import WrongWeights
from app.networks.mono.design import Design
from app.networks.mono.ensemble import Ensemble
from app.networks.mono.network import DepthNetwork
from app.networks.weights_file import read_weights, weights_bytes
from app.resources import resource_path

MOST_MEMBERS = 16
_KIND = "depth"


class _Member(BaseModel):
    design: Design
    share: float = Field(ge=0, le=1)


_MEMBERS = TypeAdapter(list[_Member])


def ensemble_bytes(ensemble: Ensemble, **notes: str) -> bytes:
    """`notes` say how it was made, and nothing reads them."""
    pairs = zip(ensemble.networks, ensemble.shares, strict=True)
    members = [_Member(design=network.design, share=share) for network, share in pairs]
    return weights_bytes(ensemble, _KIND, members=_MEMBERS.dump_json(members).decode(), **notes)


def load_ensemble(weights: Path | None) -> Ensemble:
    """None is the shipped sparse-to-dense model."""
    return read_weights(weights or resource_path("models") / "sparse-to-dense.safetensors", _KIND, _blank)


def _blank(notes: Mapping[str, str]) -> Ensemble:
    try:
        members = _MEMBERS.validate_json(notes.get("members", ""))
    except ValidationError as error:
        raise WrongWeights("is damaged: its list of members cannot be read") from error
    if len(members) > MOST_MEMBERS:
        raise WrongWeights(f"has more than the limit of {MOST_MEMBERS} members")
    if not math.isclose(sum(member.share for member in members), 1, abs_tol=1e-4):
        raise WrongWeights("is damaged: its members' shares do not add up to 1")
    return Ensemble([DepthNetwork(member.design) for member in members], [member.share for member in members])
