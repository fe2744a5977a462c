"""CDS-MVSNet (Giang, Song and Jo, ICLR 2022): a reference view's depth from its sources, in three stages."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from app.networks.cds.features import FeatureNet, Features
from app.networks.cds.geometry import Pairs, even_hypotheses, hypotheses_round
from app.networks.cds.matching import Matcher, Pair, multiply
from app.networks.cds.regularisation import Refiner, Regulariser, expected_depth

STAGE_SCALES = (0.25, 0.5, 1.0)  # Of the working size.
STAGE_CHANNELS = (32, 16, 8)
STAGE_STEPS = {1: 1.5, 2: 0.75}  # In depth intervals. The first stage spans the whole range.
HYPOTHESIS_COUNTS = (48, 32, 8)
TEMPERATURE = 0.01
SIDE_MULTIPLE = 32  # Of the working size.


@dataclass(frozen=True)
class Stage:
    depth: Tensor  # [batch, height, width]
    confidence: Tensor  # [batch, height, width]
    hypotheses: Tensor  # [batch, depth, height, width]
    logits: Tensor  # [batch, depth, height, width]
    similarity: Tensor  # [batch, depth, height, width]: the logit that the features match there.
    true_similarity: Tensor | None  # [batch, height, width]: the same at the true depth, if that was given.
    curvature: Tensor | None  # [batch, height, width]: the mean square over layers and views, likewise.


@dataclass(frozen=True)
class Prediction:
    stages: list[Stage]
    depth: Tensor  # [batch, height, width] at the pictures' size: refined in half mode, else the last stage's.


class CdsMvsNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.feature = FeatureNet()
        self.stage_net = Matcher(len(STAGE_SCALES))
        self.cost_regularization = nn.ModuleList(Regulariser(channels) for channels in STAGE_CHANNELS)
        self.refine_network = Refiner()

    def forward(
        self,
        pictures: Tensor,
        intrinsics: Tensor,
        camera_from_world: Tensor,
        depth_min: Tensor,
        depth_interval: Tensor,
        depth_count: int,
        *,
        half: bool = True,
        inverse: bool = False,
        temperature: float = TEMPERATURE,
        hypothesis_counts: Sequence[int] = HYPOTHESIS_COUNTS,
        true_depth: Tensor | None = None,
    ) -> Prediction:
        """The depth of view 0, between `depth_min` [batch] and `depth_count - 1` intervals beyond it.

        `pictures` is [batch, view, 3, height, width], RGB from 0 to 1; `intrinsics` [batch, view, 3, 3];
        `camera_from_world` [batch, view, 3 or 4, 4]. Half mode matches on the even rows and columns and then refines.
        With `inverse`, -1 / d stands in for every depth d, given or returned. That spaces the hypotheses evenly in the
        sources' pixels, and reaches infinity at 0.
        `true_depth` [batch, height, width] asks for the terms of the training loss; the depth does not depend on it.
        """
        stride = 2 if half else 1
        _check(pictures, stride * SIDE_MULTIPLE, hypothesis_counts)
        working = pictures[..., ::stride, ::stride]
        height, width = working.shape[-2:]
        pairs = Pairs.of(intrinsics, camera_from_world, 1 / stride, inverse)
        near, interval = depth_min.float().view(-1, 1, 1, 1), depth_interval.float().view(-1, 1, 1, 1)
        far = near + (depth_count - 1) * interval
        # Features depend on the epipole, so each source has a copy of the reference: [source, side, batch].
        sides = torch.stack([working[:, :1].expand_as(working[:, 1:]), working[:, 1:]], 2)
        sides, epipoles = sides.movedim(0, 2).flatten(0, 2), pairs.epipoles.movedim(0, 2).flatten(0, 2)
        stages: list[Stage] = []
        for index, features in enumerate(self.feature(sides, epipoles, temperature)):
            count, scale = hypothesis_counts[index], STAGE_SCALES[index]
            if index == 0:
                hypotheses = even_hypotheses(near, far, count, (height // 4, width // 4))
            else:
                step = STAGE_STEPS[index] * interval
                hypotheses = hypotheses_round(stages[-1].depth, step, near, far, count, (height, width), scale)
            every = round(stride / scale)
            truth = None if true_depth is None else true_depth[:, None, ::every, ::every].float()
            stages.append(self._stage(index, features, pairs, hypotheses, truth))
        depth = stages[-1].depth
        return Prediction(stages, self.refine_network(pictures[:, 0], depth, near, far) if half else depth)

    def _stage(self, index: int, features: Features, pairs: Pairs, hypotheses: Tensor, truth: Tensor | None) -> Stage:
        batch, scale = len(hypotheses), STAGE_SCALES[index]
        values, curvatures = features.values.split(batch), features.curvatures[-1].split(batch)
        similarity = true_similarity = total = hypotheses.new_zeros(batch, 1, 1, 1)
        for source in range(len(values) // 2):
            pair = Pair(values[2 * source], values[2 * source + 1], curvatures[2 * source])
            product, alike = self.stage_net.product(pair, *pairs.landing(source, hypotheses, scale))
            weight = self.stage_net.visibility(index, alike, pair.curvature)
            if source == 0:
                volume = multiply(product, weight[:, None])
            else:
                volume.addcmul_(product, weight[:, None])
            del product  # As large as the volume.
            similarity = similarity + alike * weight
            total = total + weight
            if truth is not None:
                _, alike = self.stage_net.product(pair, *pairs.landing(source, truth, scale))
                true_similarity = true_similarity + alike * weight
        share = 1 / (total + 1e-6)
        logits = self.cost_regularization[index](multiply(volume, share[:, None]))
        depth, confidence = expected_depth(logits, hypotheses)
        if truth is None:
            return Stage(depth, confidence, hypotheses, logits, similarity * share, None, None)
        curvature = torch.cat(features.curvatures, 1).square().mean(1).unflatten(0, (-1, batch)).mean(0)
        true_similarity = (true_similarity * share)[:, 0]
        return Stage(depth, confidence, hypotheses, logits, similarity * share, true_similarity, curvature)


def _check(pictures: Tensor, side_multiple: int, hypothesis_counts: Sequence[int]) -> None:
    _, views, _, height, width = pictures.shape
    if views < 2:
        raise ValueError("The network needs a reference and at least one source.")
    if height % side_multiple or width % side_multiple:
        raise ValueError(f"The pictures' sides must be multiples of {side_multiple}, not {width}x{height}.")
    if len(hypothesis_counts) != len(STAGE_SCALES) or any(count < 8 or count % 8 for count in hypothesis_counts):
        raise ValueError(f"Each of the three stages needs a multiple of 8 hypotheses, not {tuple(hypothesis_counts)}.")
