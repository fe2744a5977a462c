"""CDS-MVSNet from named tensors, ours or its authors'."""

from collections.abc import Mapping

import torch

from app.networks.cds.network import CdsMvsNet
from app.networks.checkpoints import by_name, load_into


def network_from(tensors: Mapping[object, object]) -> CdsMvsNet:
    with torch.random.fork_rng(devices=[]):  # The first weights are random, and the caller's seed is not ours to spend.
        network = CdsMvsNet()
    load_into(network, by_name(tensors), "CDS-MVSNet")
    return network.eval()
