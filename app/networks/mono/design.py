"""What a network is made of. A file of weights holds this, so that it can be built again."""

import math
from enum import StrEnum

from pydantic import BaseModel, Field

LEAST_WIDTH_PX, MOST_WIDTH_PX = 64, 640
_LEAST_SIDE_PX = 32  # An encoder halves a picture five times.


class Encoder(StrEnum):
    MOBILENET_V2 = "mobilenetv2"
    RESNET_50 = "resnet50"
    DENSENET_161 = "densenet161"
    DENSENET_169 = "densenet169"
    DENSENET_201 = "densenet201"

    @property
    def timm_name(self) -> str:
        others = {Encoder.MOBILENET_V2: "mobilenetv2_100.ra_in1k", Encoder.RESNET_50: "resnet50.a1_in1k"}
        return others.get(self, f"{self}.tv_in1k")


class Design(BaseModel, frozen=True):
    encoder: Encoder = Encoder.MOBILENET_V2
    sparse: bool = False  # Whether measured points are a further input.
    width_px: int = Field(default=192, ge=LEAST_WIDTH_PX, le=MOST_WIDTH_PX)  # Of a 4:3 picture, as the encoder sees it.

    def input_size(self, aspect: float = 4 / 3) -> tuple[int, int]:
        """Width and height, of about the same area whatever the aspect. The depth is half as wide and high."""
        height_px = self.width_px * math.sqrt(0.75 / aspect)
        width, height = (max(4 * round(side_px / 4), _LEAST_SIDE_PX) for side_px in (height_px * aspect, height_px))
        return width, height
