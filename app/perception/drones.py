"""Finds other drones in pictures, and says which way to dodge them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

from app.errors import BadInput
from app.geometry.arrays import Image
from app.perception.drones_boxes import SURE, Box
from app.perception.drones_pyramid import PyramidDetector
from app.perception.drones_yolo import YoloDetector
from app.resources import resource_path

__all__ = ["SURE", "Box", "DroneDetector", "climb_or_descend", "load_drone_detector", "shipped_weights"]
_SIDE_PX = 256


class DroneDetector(Protocol):
    def detect(self, images: Sequence[Image]) -> list[list[Box]]:
        """For each RGB picture its boxes, best first."""


def shipped_weights() -> Path:
    return resource_path("models") / "drone-detector.safetensors"


def load_drone_detector(
    weights: Path | None = None, least_score: float = SURE, side_px: int = _SIDE_PX
) -> DroneDetector:
    """`weights` is our own network's, or a YOLO exported to ONNX. Ours shrinks pictures to `side_px`."""
    path = weights or shipped_weights()
    if not path.is_file():
        raise BadInput(f"There is no file {path}. Give a drone detector's weights: .safetensors or .onnx.")
    if path.suffix.lower() in (".pt", ".pth"):
        raise BadInput(f"{path} is a PyTorch checkpoint. Export it to ONNX first, as docs/drone-detector.md shows.")
    if not os.access(path, os.R_OK):
        raise BadInput(f"There is no permission to read {path}. Give a copy that may be read.")
    if path.suffix.lower() == ".onnx":
        return YoloDetector(path, least_score)
    from app.networks.drone_net import read_network  # Brings torch.

    return PyramidDetector(read_network(path).look, least_score, side_px)


def climb_or_descend(
    boxes_by_camera: Sequence[Sequence[Box]], picture_height: int
) -> Literal["climb", "descend"] | None:
    """Away from the largest box of any camera: towards the side of it that has more of the picture."""
    largest = max((box for boxes in boxes_by_camera for box in boxes), key=lambda box: box.area, default=None)
    if largest is None:
        return None
    return "climb" if largest.y0 > picture_height - largest.y1 else "descend"
