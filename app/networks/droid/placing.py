"""Frames against keyframes that are held still: the motion filter, and the pose of any frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from app.geometry.arrays import Floats
from app.networks.droid.bundle import Sightings, agreeing_weight, motion_step
from app.networks.droid.graph import (
    AGREES_PX,
    ITERATIONS,
    SETTLED_PX,
    SURE_WEIGHT,
    Edge,
    Node,
    Updater,
    goals_and_weights,
)
from app.networks.droid.projection import lengths

_UPDATES = 6
_LEAST_SURE = 0.02  # Of the matches. With fewer, nothing was recognised.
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
    return _flow_px(updater, edge) if _is_recognised(edge.weights) else None


def place(updater: Updater, anchors: Sequence[Node], frame: Node) -> float | None:
    """Moves the frame to where the keyframes see it. Gives the mean flow from the last one, or None if it is lost."""
    edges = [Edge(anchor, frame) for anchor in anchors]
    map_from_anchors = np.linalg.inv([anchor.camera_from_map for anchor in anchors])
    inverse_depths = torch.stack([anchor.inverse_depths for anchor in anchors])
    stiffness = torch.stack([anchor.stiffness for anchor in anchors])
    for _ in range(_UPDATES):
        updater.revise(edges)
        seen = Sightings(map_from_anchors, inverse_depths, stiffness, *goals_and_weights(edges))
        moved_px = 0.0
        for _ in range(ITERATIONS):
            frame.camera_from_map, shift_px = motion_step(updater.grid, seen, frame.camera_from_map)
            moved_px += shift_px
            if shift_px < SETTLED_PX:
                break
        if moved_px < SETTLED_PX:
            break
    agreeing = agreeing_weight(updater.grid, seen, frame.camera_from_map, AGREES_PX)
    is_placed = _is_recognised(seen.weights) and agreeing >= _LEAST_AGREEING * float(seen.weights.mean())
    return _flow_px(updater, edges[-1]) if is_placed else None


def distance_px(updater: Updater, keyframe: Node, frame: Node) -> float:
    frame_from_keyframe = frame.camera_from_map @ np.linalg.inv(keyframe.camera_from_map)
    return float(updater.grid.distances_px(frame_from_keyframe[None], keyframe.inverse_depths[None]))


def _is_recognised(weights: Tensor) -> bool:
    return float((weights > SURE_WEIGHT).float().mean()) >= _LEAST_SURE


def _flow_px(updater: Updater, edge: Edge) -> float:
    return float(lengths(edge.goals_px[None] - updater.grid.pixels).mean())
