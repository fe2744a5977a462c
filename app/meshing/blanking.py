"""Anyone can open a model's texture, so it must show nothing but the model: not a neighbour's window behind it."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageStat

from app.geometry.arrays import Floats

_MARGIN_PX = 4  # Viewers blend a texel with its neighbours.


def only_under(faces_uv: Floats, texture: Image.Image) -> Image.Image:
    """What no face uses takes the texture's middle colour."""
    used = Image.new("L", texture.size)
    draw = ImageDraw.Draw(used)
    for corners_px in ((faces_uv * (1, -1) + (0, 1)).clip(0, 1) * np.subtract(texture.size, 1)).reshape(-1, 6).tolist():
        draw.polygon(corners_px, fill=255)
    used = Image.fromarray(cv2.dilate(np.asarray(used), np.ones((2 * _MARGIN_PX + 1,) * 2, np.uint8)))
    texture = texture.convert("RGB")
    return Image.composite(texture, Image.new("RGB", texture.size, tuple(ImageStat.Stat(texture, used).median)), used)
