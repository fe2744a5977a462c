"""How much light a drone has, judged from its own pictures."""

from contextlib import suppress
from io import BytesIO

import numpy as np
import PIL.Image

from app.drones.h264 import VideoDecoder
from app.geometry.arrays import Image
from app.messages import RigReading, VideoPacket

# The camera's exposure holds a picture near 45 % of white for as long as it can, so a darker one is short of light.
DARK_PCT, DIM_PCT = 15.0, 25.0
TOO_DARK = "It is too dark for the drone to hold its place or see its way"
MORE_LIGHT = "Wait for daylight or light the site, and check that nothing covers the lens"
_STRIDE_PX = 8


def brightness_pct(image: Image) -> float:
    """The picture's mean level, as a share of white."""
    return float(image[::_STRIDE_PX, ::_STRIDE_PX].mean()) / 2.55


class LightMeter:
    """For a drone on the ground. It decodes each picture that it is given."""

    def __init__(self) -> None:
        self._decoder = VideoDecoder()
        self.too_dark = False

    def add(self, packet: VideoPacket | RigReading) -> None:
        """A rig's brightest camera counts: another may face a dark wall."""
        if images := self._decode(packet):
            self.too_dark = max(map(brightness_pct, images)) < DARK_PCT

    def _decode(self, packet: VideoPacket | RigReading) -> list[Image]:
        if isinstance(packet, VideoPacket):
            return [frame.image] if (frame := self._decoder.decode(packet)) else []
        images = []
        for jpeg in packet.jpegs:
            with suppress(OSError, PIL.Image.DecompressionBombError):
                images.append(np.asarray(PIL.Image.open(BytesIO(jpeg), formats=["JPEG"]).convert("L")))
        return images
