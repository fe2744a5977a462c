"""The sizes in which the building detector comes. This file does not import torch."""

from dataclasses import dataclass

PAPER_ANCHORS_PX = (64, 128, 256)
PAPER_METRES_PER_PIXEL = 0.055  # The paper gives none. At this one its anchors span a hut to a hall.


@dataclass(frozen=True)
class Design:
    pretrained: str  # Its name in timm.
    blocks: tuple[int, ...]  # In each stage of the ResNet that is kept. The last three stages feed the pyramid.
    bottlenecks: bool
    shrink: int  # Of the pictures and the anchors, against the paper's.
    width: int  # Of the pyramid and the heads.

    @property
    def metres_per_pixel(self) -> float:
        return PAPER_METRES_PER_PIXEL * self.shrink

    @property
    def crop_px(self) -> int:
        """The side of a training picture."""
        return 1024 // self.shrink


DESIGNS = {
    "resnet18": Design("resnet18.tv_in1k", (2, 2, 2), bottlenecks=False, shrink=4, width=64),
    "resnet34": Design("resnet34.tv_in1k", (3, 4, 4), bottlenecks=False, shrink=4, width=64),
    "resnet50": Design("resnet50.a1_in1k", (3, 4, 6, 3), bottlenecks=True, shrink=2, width=128),
    "resnet101": Design("resnet101.tv_in1k", (3, 4, 23, 3), bottlenecks=True, shrink=1, width=256),
}
