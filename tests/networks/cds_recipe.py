"""The reference run of CDS-MVSNet: weights made from their names, and every array that it recorded."""

import zlib

import numpy as np
import torch

from app.networks.cds.network import CdsMvsNet

GAINS = {"att_weights.3.weight": 0.01, "prob.weight": 4.0, "res.weight": 0.1}


def recipe_tensor(name, shape):
    if name.endswith("num_batches_tracked"):
        return torch.tensor(0)
    uniform = 2 * np.random.default_rng(zlib.crc32(name.encode())).random(shape) - 1
    if len(shape) > 1:
        gain = next((gain for ending, gain in GAINS.items() if name.endswith(ending)), 1.0)
        values = gain * uniform * np.sqrt(6 / np.prod(shape[1:]))
    else:
        values = 1 + 0.3 * uniform if name.endswith(("weight", "running_var")) else 0.1 * uniform
    return torch.from_numpy(values.astype(np.float32))


def recipe_network():
    network = CdsMvsNet()
    network.load_state_dict({name: recipe_tensor(name, tuple(t.shape)) for name, t in network.state_dict().items()})
    return network.eval()


def reference_inputs(reference):
    return (
        torch.from_numpy(reference["images"]).permute(0, 3, 1, 2)[None] / 255,
        torch.from_numpy(reference["intrinsics"])[None],
        torch.from_numpy(reference["extrinsics"])[None],
        torch.tensor([float(reference["depth_min"])]),
        torch.tensor([float(reference["depth_interval"])]),
        int(reference["num_depth"]),
    )


def run_and_record(network, inputs, half):
    """The arrays under the reference's names, sampled as there."""
    found = {}

    def keep(name, tensor):
        found.setdefault(name, tensor.detach().clone().numpy())  # The first call is the first pair's.

    def on_features(_, arguments, stages):
        keep("epipoles", arguments[1].view(-1, 2, 2))
        for number, stage in enumerate(stages, 1):
            keep(f"feat_ref{number}", stage.values[0, :, ::3, ::3])
            keep(f"feat_src{number}", stage.values[1, :, ::3, ::3])

    def on_visibility(number, clues, logit):
        keep(f"entropy{number}", clues[0, 0])
        keep(f"curv{number}", clues[0, 1])
        keep(f"vis{number}", logit[0, 0].sigmoid())

    hooks = [
        network.feature.register_forward_hook(on_features),
        network.feature.conv00.register_forward_hook(lambda _, __, out: keep("conv00", out[0][0, :, ::3, ::3])),
    ]
    for number, (vis, regulariser) in enumerate(
        zip(network.stage_net.vis, network.cost_regularization, strict=True), 1
    ):
        hooks += [
            vis.register_forward_hook(lambda _, given, out, n=number: on_visibility(n, given[0], out)),
            regulariser.register_forward_pre_hook(
                lambda _, given, n=number: keep(f"volume{n}", given[0][0, :, ::3, ::5, ::5])
            ),
        ]
    with torch.inference_mode():
        prediction = network(*inputs, half=half)
    for hook in hooks:
        hook.remove()
    for number, stage in enumerate(prediction.stages, 1):
        keep(f"hyp{number}", stage.hypotheses[0, :, ::3, ::3])
        keep(f"logits{number}", stage.logits[0, :, ::3, ::3])
        keep(f"depth{number}", stage.depth[0])
        keep(f"conf{number}", stage.confidence[0])
    keep("refined", prediction.depth[0])
    return found
