"""Frames against keyframes that are held still: the motion filter, and the pose of any frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from app.geometry.arrays import Floats
from app.networks.droid.bundle import motion_step
from app.networks.droid.graph import AGREES_PX, ITERATIONS, SETTLED_PX, Edge, Node, Updater, pixel_weights
from app.networks.droid.projection import lengths

_UPDATES = 6
_LEAST_WEIGHT = 0.02  # As a mean over the picture. With less, nothing was recognised.
_LEAST_AGREEING = 0.5  # Of the weight.


@dataclass(frozen=True, eq=False)
class Placement:
    """A frame's pose, which follows a keyframe through later adjustments."""

    anchor: Node
    camera_from_anchor: Floats
    anchor_scale: float

    @classmethod
    def beside(cls, anchor: Node, frame: Node) -> "Placement":
        return cls(anchor, frame.camera_from_map @ np.linalg.inv(anchor.camera_from_map), anchor.scale)

    @property
    def camera_from_map(self) -> Floats:
        camera_from_anchor = self.camera_from_anchor.copy()
        camera_from_anchor[:3, 3] *= self.anchor.scale / self.anchor_scale
        return camera_from_anchor @ self.anchor.camera_from_map


def filter_flow_px(updater: Updater, keyframe: Node, frame: Node) -> float | None:
    """The mean flow, from one look at a frame that stands at the keyframe's pose. None if they share nothing."""
    edge = Edge(keyframe, frame)
    updater.revise([edge])
    return _flow_px(updater, edge) if float(edge.weights.mean()) >= _LEAST_WEIGHT else None


def place(updater: Updater, anchors: Sequence[Node], frame: Node) -> float | None:
    """Moves the frame to where the keyframes see it. Gives the mean flow from the last one, or None if it is lost."""
    edges = [Edge(anchor, frame) for anchor in anchors]
    map_from_anchors = np.linalg.inv([anchor.camera_from_map for anchor in anchors])
    inverse_depths = torch.stack([anchor.inverse_depths for anchor in anchors])
    for _ in range(_UPDATES):
        updater.revise(edges)
        goals_px, weights = (
            torch.stack([edge.goals_px for edge in edges]),
            torch.stack([edge.weights for edge in edges]),
        )
        moved_px = 0.0
        for _ in range(ITERATIONS):
            frame.camera_from_map, shift_px = motion_step(
                updater.grid, frame.camera_from_map, map_from_anchors, inverse_depths, goals_px, weights
            )
            moved_px += shift_px
            if shift_px < SETTLED_PX:
                break
        if moved_px < SETTLED_PX:
            break
    weights = pixel_weights(edges)
    weight, agreeing = float(weights.mean()), float((weights * (updater.misses_px(edges) < AGREES_PX)).mean())
    return _flow_px(updater, edges[-1]) if weight >= _LEAST_WEIGHT and agreeing >= _LEAST_AGREEING * weight else None


def distance_px(updater: Updater, keyframe: Node, frame: Node) -> float:
    frame_from_keyframe = frame.camera_from_map @ np.linalg.inv(keyframe.camera_from_map)
    return float(updater.grid.distances_px(frame_from_keyframe[None], keyframe.inverse_depths[None]))


def _flow_px(updater: Updater, edge: Edge) -> float:
    return float(lengths(edge.goals_px[None] - updater.grid.pixels).mean())
