"""The whole network, and the operator that runs it."""

from functools import cached_property

import torch
from torch import Tensor, nn

from app.geometry.arrays import Image
from app.networks.droid.correlation import look_up
from app.networks.droid.encoder import Encoder
from app.networks.droid.operator import Answer, Question
from app.networks.droid.update import Update

_MOST_MOTION_PX = 64.0


class DroidNetwork(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.fnet, self.cnet, self.update = Encoder(128, nn.InstanceNorm2d), Encoder(256, nn.Identity), Update()
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406])[:, None, None], persistent=False)
        self.register_buffer("spread", 255 * torch.tensor([0.229, 0.224, 0.225])[:, None, None], persistent=False)
        self.requires_grad_(False)

    def features(self, pictures: Tensor) -> Tensor:
        """`pictures` are frames x height x width x 3 bytes, red first."""
        return self.fnet(self._normalised(pictures))

    def hidden_and_context(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        hidden, context = self.cnet(self._normalised(pictures)).chunk(2, 1)
        return hidden.tanh(), context.relu()

    def _normalised(self, pictures: Tensor) -> Tensor:
        return (pictures.permute(0, 3, 1, 2).to(self.mean.dtype) - self.mean) / self.spread


class _Encoded:
    """Stored in half precision. Only a keyframe is ever a source, so the context waits until it is asked for."""

    def __init__(self, network: DroidNetwork, picture: Tensor) -> None:
        self._network, self._picture = network, picture
        self.features = network.features(picture[None])[0].half()

    @cached_property
    def hidden_and_context(self) -> Tensor:
        return torch.cat(self._network.hidden_and_context(self._picture[None])).half()


class NetworkOperator:
    """Runs in half precision on a GPU, as the authors do."""

    def __init__(self, network: DroidNetwork, device: str) -> None:
        self._device, self._dtype = device, torch.float32 if device == "cpu" else torch.float16
        self._network = network.to(device, self._dtype)

    def encode(self, name: str, picture: Image) -> _Encoded:
        return _Encoded(self._network, torch.tensor(picture, device=self._device))

    def answer(self, question: Question) -> Answer:
        update, size = self._network.update, question.sources[0].features.shape[1:]
        lookup = look_up(
            self._batch([source.features for source in question.sources]),
            self._batch([target.features for target in question.targets]),
            question.matches_px.unflatten(2, size),
        )
        states = zip(question.sources, question.states, strict=True)
        hidden, corrections_px, weights = update(
            self._batch([source.hidden_and_context[0] if state is None else state for source, state in states]),
            self._batch([source.hidden_and_context[1] for source in question.sources]),
            lookup,
            question.motion_px.clamp(-_MOST_MOTION_PX, _MOST_MOTION_PX).unflatten(2, size).to(self._dtype),
        )
        damping = update.agg.damping(update.agg(hidden, question.edge_counts))
        return Answer(
            corrections_px.flatten(2).float(), weights.flatten(2).float(), damping.flatten(1), [*hidden.half()]
        )

    def _batch(self, tensors: list[Tensor]) -> Tensor:
        return torch.stack(tensors).to(self._dtype)
