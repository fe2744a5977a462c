"""The network as it learns: its pretrained start, its loss and its steps."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from app.errors import MeshpilotError
from app.geometry.arrays import Floats, Image
from app.networks.device import quick_precision
from app.networks.drone_net import STRIDE_PX, DroneNet, cell_centres_px

BACKBONE = "mobilenetv2_100.ra_in1k"
_BACKBONE_RATE, _HEAD_RATE = 0.004, 0.02  # As shares of a filter's size.
_BIAS_SIZE = 0.3
_BOX_WEIGHT = 2.0


class _Scaled(nn.Module):
    """Folded filters differ in size a thousandfold. Adam's steps suit them all once each is measured in its own."""

    size: Tensor

    def __init__(self, size: Tensor) -> None:
        super().__init__()
        self.register_buffer("size", size)

    def forward(self, relative: Tensor) -> Tensor:
        return relative * self.size

    def right_inverse(self, weight: Tensor) -> Tensor:
        return weight / self.size


class Learner:
    def __init__(self, start: DroneNet, device: str) -> None:
        self._blank, self._device = copy.deepcopy(start), device
        self._network = network = start.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        network.quarter.requires_grad_(False)  # Its edges and colours are a photograph's, and it is dear to train.
        backbone, head = [network.eighth, network.sixteenth], [network.context, network.detail, network.head]
        for convolution in _convolutions(*backbone, *head):
            size = convolution.weight.detach().square().mean((1, 2, 3), keepdim=True).sqrt().clamp(min=0.01)
            parametrize.register_parametrization(convolution, "weight", _Scaled(size))
            parametrize.register_parametrization(convolution, "bias", _Scaled(size.new_tensor(_BIAS_SIZE)))
            if convolution.stride != (1, 1) or convolution.dilation != (1, 1):
                _keep_precise(convolution)
        groups = [{"params": list(nn.ModuleList(modules).parameters())} for modules in (backbone, head)]
        self._optimiser = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)

    def learn(self, pictures: Image, boxes: Floats, rate_share: float) -> tuple[float, list[float]]:
        """Gives the loss, and for each picture its highest score away from any drone."""
        for group, rate in zip(self._optimiser.param_groups, (_BACKBONE_RATE, _HEAD_RATE), strict=True):
            group["lr"] = rate * rate_share
        with quick_precision(torch.device(self._device)):
            logits, found = self._network(torch.from_numpy(pictures).to(self._device))
        true = torch.from_numpy(boxes).to(self._device)
        loss = detection_loss(logits, found, true)
        self._optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True)
        self._optimiser.step()
        cells_px, true = cell_centres_px(logits), true[:, :, None, None]
        on_drone = ((cells_px > true[..., :2] - STRIDE_PX / 2) & (cells_px < true[..., 2:] + STRIDE_PX / 2)).all(-1)
        return loss.item(), (logits.detach().sigmoid() * ~on_drone.any(1)).amax((1, 2)).tolist()

    @torch.no_grad()
    def network(self) -> DroneNet:
        """A plain copy of it as it is now."""
        for plain, learning in zip(_convolutions(self._blank), _convolutions(self._network), strict=True):
            plain.load_state_dict({"weight": learning.weight, "bias": learning.bias})
        return self._blank

    def state(self) -> dict[str, Any]:
        return {"network": self._network.state_dict(), "optimiser": self._optimiser.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self._network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])


@torch.no_grad()
def pretrained_start() -> DroneNet:
    import timm

    try:
        source = timm.create_model(BACKBONE, pretrained=True).eval()
    except (OSError, RuntimeError) as error:
        raise MeshpilotError(f"Cannot fetch {BACKBONE} from Hugging Face. The first run needs the internet.") from error
    network = DroneNet()
    norms = [module for module in source.modules() if isinstance(module, nn.BatchNorm2d)]
    ours = _convolutions(network.quarter, network.eighth, network.sixteenth)
    for convolution, theirs, norm in zip(ours, _convolutions(source), norms, strict=False):
        convolution.load_state_dict(nn.utils.fuse_conv_bn_eval(theirs, norm).state_dict())
    return network


def detection_loss(logits: Tensor, found: Tensor, boxes: Tensor) -> Tensor:
    """CenterNet's focal loss, and the error of the boxes that the cells near each centre give, as in TTFNet."""
    centres_px, sizes_px = (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]
    present = (sizes_px[..., 0] > 0)[..., None, None]  # Pictures x drones x 1 x 1
    off_px = cell_centres_px(logits) - centres_px[:, :, None, None]
    distances = (off_px / (sizes_px / 7).clamp(min=0.45 * STRIDE_PX)[:, :, None, None]).square().sum(-1)
    bumps = present * torch.exp((distances.amin((2, 3), keepdim=True) - distances) / 2)
    heat, scores, count = bumps.amax(1), logits.sigmoid(), present.sum().clamp(min=1)
    missed = -functional.logsigmoid(logits) * (1 - scores) ** 2
    imagined = -functional.logsigmoid(-logits) * scores**2 * (1 - heat) ** 4
    focal = torch.where(heat >= 0.9, missed, imagined).sum()
    weights = (bumps > 0.3) * bumps
    picture, drone, row, column = weights.nonzero(as_tuple=True)
    shares = (weights / weights.sum((2, 3), keepdim=True).clamp(min=1))[picture, drone, row, column]
    errors = _box_errors(found[picture, row, column], boxes[picture, drone])
    return (focal + _BOX_WEIGHT * (shares * errors).sum()) / count


def _box_errors(found: Tensor, true: Tensor) -> Tensor:
    """Of the centre as a share of the size, and of the size's logarithm."""
    found_px, true_px = found[:, 2:] - found[:, :2], true[:, 2:] - true[:, :2]
    off = (found[:, :2] + found[:, 2:] - true[:, :2] - true[:, 2:]) / 2 / true_px
    return (off.abs() + (found_px / true_px).log().abs() / 2).sum(1)


def _keep_precise(convolution: nn.Conv2d) -> None:
    """On a CPU, the gradient of a strided or dilated depthwise convolution is many times slower in bfloat16."""
    forward = convolution.forward

    def precise(input: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return forward(input.float()).to(input.dtype)

    convolution.forward = precise  # type: ignore[method-assign]


def _convolutions(*modules: nn.Module) -> list[nn.Conv2d]:
    return [inner for module in modules for inner in module.modules() if isinstance(inner, nn.Conv2d)]
