"""A trained Q-network as dense layers with ReLU between them, and its safetensors file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from app.errors import BadInput
from app.geometry.arrays import Floats
from app.planning.orbit.polar import ACTION_COUNT, Variant

_FORMAT = "meshpilot-ddqn"
_FORMAT_VERSION = "1"
_MEND = "Give a file made by `meshpilot train ddqn`."


@dataclass(frozen=True, eq=False)
class QWeights:
    variant: Variant  # Says what the inputs and outputs mean.
    layers: tuple[tuple[Floats, Floats], ...]  # Weight (outputs x inputs) and bias.

    def values(self, states: Floats) -> Floats:
        """The value of each action, for one state or for a row of each."""
        activations = states
        for weight, bias in self.layers[:-1]:
            activations = np.maximum(activations @ weight.T + bias, 0)
        weight, bias = self.layers[-1]
        return activations @ weight.T + bias

    def to_bytes(self, notes: Mapping[str, str]) -> bytes:
        tensors: dict[str, Floats] = {}
        for index, (weight, bias) in enumerate(self.layers):
            tensors |= {f"{index}.weight": np.ascontiguousarray(weight), f"{index}.bias": bias}
        metadata = {**notes, "format": _FORMAT, "format_version": _FORMAT_VERSION, "variant": self.variant.value}
        return safetensors.numpy.save(tensors, metadata)

    @classmethod
    def load(cls, path: Path) -> QWeights:
        if not path.is_file():
            raise BadInput(f"There is no weights file {path}. {_MEND}")
        try:
            with safe_open(path, framework="numpy") as file:
                metadata = file.metadata() or {}
                _check_format(path, metadata)
                layers = tuple(
                    (file.get_tensor(f"{index}.weight"), file.get_tensor(f"{index}.bias"))
                    for index in range(len(file.keys()) // 2)
                )
            weights = cls(Variant(metadata.get("variant", "")), layers)
            values = weights.values(np.ones(weights.variant.state_size))
        except (SafetensorError, OSError, ValueError, IndexError) as error:
            raise BadInput(f"Cannot read the weights in {path}: {error}. {_MEND}") from error
        if values.shape != (ACTION_COUNT,) or not np.isfinite(values).all():
            raise BadInput(f"The network in {path} does not give {ACTION_COUNT} finite values. {_MEND}")
        return weights


def _check_format(path: Path, metadata: Mapping[str, str]) -> None:
    if metadata.get("format") != _FORMAT:
        raise BadInput(f"{path} does not hold a planner's weights. {_MEND}")
    if (version := metadata.get("format_version")) != _FORMAT_VERSION:
        raise BadInput(
            f"{path} has format version {version}, and this meshpilot reads {_FORMAT_VERSION}. "
            "Update meshpilot, or train again."
        )
