"""DROID-SLAM's network with made-up weights: to check it against its reference, and to time it."""

import math
import zlib
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.networks.droid.bundle import LOCAL
from app.networks.droid.graph import Edge, Node, Updater
from app.networks.droid.network import DroidNetwork, NetworkOperator
from app.networks.droid.projection import Grid, grid_camera

_CAMERA = Camera.centred(320, 240, 307.0)
_KEYFRAMES, _REACH = 10, 3  # They make 48 edges.


def recipe_network() -> DroidNetwork:
    """Each tensor is drawn from a generator that its name seeds, as the reference's were."""
    network = DroidNetwork()
    network.load_state_dict({name: _drawn(name, tensor.shape) for name, tensor in network.state_dict().items()})
    return network


def one_update(device: str) -> Callable[[], float]:
    """Each call is an update of 48 edges at 320 x 240, bundle adjustment included. It waits for the device."""
    updater = Updater(Grid(grid_camera(_CAMERA), device), NetworkOperator(recipe_network(), device))
    pictures = np.random.default_rng(0).integers(
        256, size=(_KEYFRAMES, _CAMERA.height, _CAMERA.width, 3), dtype=np.uint8
    )
    nodes = [
        Node(
            index,
            str(index),
            updater.operator.encode(str(index), picture),
            Pose.from_turn((0, 0.02 * index, 0), (-0.06 * index, 0, 0)).matrix,
            torch.ones_like(updater.grid.pixels[0]),
        )
        for index, picture in enumerate(pictures)
    ]
    edges = [Edge(one, other) for one in nodes for other in nodes if 0 < abs(one.index - other.index) <= _REACH]
    return lambda: updater.update(edges, (), 1, LOCAL)


def _drawn(name: str, shape: torch.Size) -> Tensor:
    uniform = 2 * np.random.default_rng(zlib.crc32(name.encode())).random(tuple(shape)) - 1
    gain = 0.7 * math.sqrt(6 / math.prod(shape[1:])) if name.endswith("weight") else 0.1
    return torch.from_numpy(gain * uniform).float()
