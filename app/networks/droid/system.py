"""DROID-SLAM as a whole: undistorted pictures in, poses and coarse depth out."""

from collections import deque
from collections.abc import Callable

import numpy as np
import torch

from app.geometry.arrays import Floats, Image
from app.geometry.camera import Camera
from app.networks.droid.backend import adjust_all
from app.networks.droid.frontend import Frontend
from app.networks.droid.graph import Node, Updater
from app.networks.droid.operator import Operator
from app.networks.droid.options import DroidOptions
from app.networks.droid.placing import Placement, distance_px, filter_flow_px, place
from app.networks.droid.projection import Grid, grid_camera

_FEWEST_KEYFRAMES = 3
_WARM_UP_PATIENCE = 10  # Frames in a row that share nothing with the warm-up, before it starts again.


class DroidSlam:
    def __init__(self, camera: Camera, operator: Operator, device: str, options: DroidOptions) -> None:
        self.grid = Grid(grid_camera(camera), device)
        self._updater, self._options = Updater(self.grid, operator), options
        self._frontend = Frontend(self._updater, options)
        self._warming: list[Node] = []
        self._waiting: deque[tuple[str, Image, int]] = deque(maxlen=options.most_waiting)  # With the keyframe before.
        self._anchors: list[Node] = []  # What the next frame is placed against.
        self._last_name, self._misses = "", 0
        self.placements: dict[str, Placement] = {}
        self.unchanged = 0  # So many of the first keyframes are as they were. Whoever reads them sets it again.

    @property
    def nodes(self) -> list[Node]:
        """The keyframes. There are none until the warm-up ends."""
        return self._frontend.nodes

    def track(self, name: str, picture: Image) -> int | None:
        """Gives the frame's index as a keyframe, if it became one. If it was placed, it is in `placements`."""
        return self._follow(name, picture) if self.nodes else self._warm_up(name, picture)

    def finish(self, picture_of: Callable[[int], Image]) -> float | None:
        """The mean miss of the matches in pixels of the grid, or None if there are too few keyframes for a map."""
        if not self.nodes:
            if len(self._warming) < _FEWEST_KEYFRAMES:
                return None
            self._start()
        self.unchanged, encode = 0, self._updater.operator.encode
        return adjust_all(self._updater, self.nodes, self._options, lambda n: encode(n.name, picture_of(n.index)))

    def _warm_up(self, name: str, picture: Image) -> int | None:
        frame = self._frame(name, picture, np.eye(4))
        if self._warming:
            flow_px = filter_flow_px(self._updater, self._warming[-1], frame)
            self._misses = self._misses + 1 if flow_px is None else 0
            if self._misses > _WARM_UP_PATIENCE:
                self._warming, self._misses = [], 0
                self._waiting.clear()
            elif flow_px is None or flow_px <= self._options.warm_up_flow_px:
                self._waiting.append((name, picture, len(self._warming) - 1))
                return None
        frame.index = len(self._warming)
        self._warming.append(frame)
        if len(self._warming) == self._options.warm_up_keyframes:
            self._start()
        return frame.index

    def _start(self) -> None:
        nodes, self._warming = self._warming, []
        self._frontend.start(nodes)
        self.placements = {node.name: Placement.beside(node, node) for node in nodes}
        self._anchors, self._last_name = nodes[-2:], nodes[-1].name
        while self._waiting:
            name, picture, before = self._waiting.popleft()
            frame = self._frame(name, picture, nodes[before].camera_from_map)
            if place(self._updater, nodes[before : before + 2], frame) is not None:
                self.placements[name] = Placement.beside(nodes[before], frame)

    def _follow(self, name: str, picture: Image) -> int | None:
        frame = self._frame(name, picture, self.placements[self._last_name].camera_from_map)
        flow_px = place(self._updater, self._anchors, frame)
        if flow_px is None and (flow_px := self._seek(frame)) is None:
            return None
        anchor, self._last_name, self._misses = self._anchors[-1], name, 0
        has_moved = flow_px > self._options.filter_flow_px
        if not has_moved or distance_px(self._updater, anchor, frame) < self._options.keyframe_distance_px:
            self.placements[name] = Placement.beside(anchor, frame)
            return None
        frame.inverse_depths.fill_(anchor.usual_inverse_depth())
        self.unchanged = min(self.unchanged, self._frontend.add(frame))
        self.placements[name], self._anchors = Placement.beside(frame, frame), [anchor, frame]
        return frame.index

    def _seek(self, frame: Node) -> float | None:
        """Each lost frame tries one more of the recent keyframes, newest first."""
        window = self._frontend.window[2 - self._options.window :]  # The two oldest would leave it while still anchors.
        self._misses += 1
        candidate = window[-1 - self._misses % len(window)]
        frame.camera_from_map = candidate.camera_from_map
        if (flow_px := place(self._updater, [candidate], frame)) is not None:
            self._anchors = [candidate]
        return flow_px

    def _frame(self, name: str, picture: Image, camera_from_map: Floats) -> Node:
        encoded = self._updater.operator.encode(name, picture)
        return Node(len(self.nodes), name, encoded, camera_from_map, torch.ones_like(self.grid.pixels[0]))
