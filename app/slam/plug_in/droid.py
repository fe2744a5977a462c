"""DROID-SLAM as a tracker. Importing this imports torch."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from app.errors import BadInput, MeshpilotError
from app.geometry.arrays import Image
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.sparse_map import SparseMap
from app.messages import Frame, Keyframe
from app.networks.droid.checkpoint import load_network
from app.networks.droid.graph import Node
from app.networks.droid.network import NetworkOperator
from app.networks.droid.operator import Operator
from app.networks.droid.options import DroidOptions
from app.networks.droid.projection import CELL_PX
from app.networks.droid.system import DroidSlam
from app.slam.pictures import Pictures
from app.slam.plug_in.droid_landmarks import landmarks

_FEWEST_CELLS = 8  # On a side, for the coarsest level of correlation to have one.
_BLANK_LEVELS = 3.0  # A picture whose colours spread less shows nothing.
_FEWEST_LANDMARKS, _LEAST_WITH_DEPTH = 20, 0.25  # Of a keyframe that has depth, and the share of those in a map.
_DEFAULTS = DroidOptions()
_NOTHING = "The pictures show nothing to follow. Film a textured subject in good light."
_NO_PARALLAX = (
    "The camera hardly moved, and turning on the spot shows no depth. Film again while moving round the subject."
)


class DroidTracker:
    """A `VideoTracker`. It takes the camera as given, and does not refine it."""

    def __init__(
        self,
        map_dir: Path,
        camera: Camera,
        weights: Path | None = None,
        *,
        device: str = "cpu",
        operator: Operator | None = None,
        options: DroidOptions = _DEFAULTS,
    ) -> None:
        """`operator` takes the network's place, and then no weights are read."""
        operator = operator or NetworkOperator(load_network(weights), device)
        self._camera, self._lens = camera, _Lens(camera, options.picture_px)
        self._slam = DroidSlam(self._lens.pinhole, operator, device, options)
        self._pictures = Pictures(map_dir, may_wait=True)
        self._keyframes: list[Keyframe] = []
        self._frames = self._blank = 0

    def track(self, frame: Frame) -> bool:
        self._check_size(frame)
        self._frames += 1
        picture = self._lens.straightened(frame.image)
        if cv2.meanStdDev(picture)[1].max() < _BLANK_LEVELS:
            self._blank += 1
            return False
        if (index := self._slam.track(frame.name, picture)) is not None:
            self._pictures.save(index, frame.image)
        return frame.name in self._slam.placements

    def pose(self, name: str) -> Pose | None:
        placement = self._slam.placements.get(name)
        return Pose.from_matrix(placement.camera_from_map).inverse() if placement else None

    def keyframes(self) -> Sequence[Keyframe]:
        del self._keyframes[self._slam.unchanged :]
        for node in self._slam.nodes[len(self._keyframes) :]:
            self._keyframes.append(self._keyframe(node))
        self._slam.unchanged = len(self._keyframes)
        return [keyframe for keyframe in self._keyframes if self._pictures.is_written(keyframe.id)]

    def finish(self) -> SparseMap:
        if self._blank == self._frames:
            raise MeshpilotError(_NOTHING)
        self._pictures.write_waiting()
        miss_px = self._slam.finish(self._stored_picture)
        keyframes = tuple(self.keyframes())
        with_depth = sum(len(keyframe.landmark_ids) >= _FEWEST_LANDMARKS for keyframe in keyframes)
        if miss_px is None or with_depth < _LEAST_WITH_DEPTH * len(keyframes):
            raise MeshpilotError(_NO_PARALLAX)
        poses = {name: pose for name in self._slam.placements if (pose := self.pose(name))}
        return SparseMap(keyframes, poses, self._frames, None, miss_px * self._camera.fx / self._slam.grid.camera.fx)

    def _keyframe(self, node: Node) -> Keyframe:
        ids, points = landmarks(node, self._slam.grid.camera, [self._keyframes[row] for row in sorted(node.partners)])
        path, pose = self._pictures.path(node.index), Pose.from_matrix(node.camera_from_map).inverse()
        return Keyframe(node.index, node.name, path, self._camera, pose, ids, points, node.scale)

    def _stored_picture(self, index: int) -> Image:
        stored = np.frombuffer(self._pictures.path(index).read_bytes(), np.uint8)
        return self._lens.straightened(np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR_RGB)))

    def _check_size(self, frame: Frame) -> None:
        height, width = frame.image.shape[:2]
        if (width, height) != (self._camera.width, self._camera.height):
            if self._frames:
                raise BadInput(f"The picture changes size at frame {frame.name}. Cut the video there and use one part.")
            self._camera = self._camera.resized(width, height)


class _Lens:
    """Takes a frame to the small, undistorted picture that the network sees."""

    def __init__(self, filmed: Camera, area_px: int) -> None:
        cells_per_px = math.sqrt(area_px / (filmed.width * filmed.height)) / CELL_PX
        width, height = (
            CELL_PX * max(round(side * cells_per_px), _FEWEST_CELLS) for side in (filmed.width, filmed.height)
        )
        small, self._size = filmed.resized(width, height), (width, height)
        self.pinhole = small.without_distortion()
        self._maps = cv2.initUndistortRectifyMap(
            small.matrix, np.array(small.dist), np.eye(3), small.matrix, self._size, cv2.CV_32FC1
        )

    def straightened(self, image: Image) -> Image:
        small = cv2.resize(image, self._size, interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.remap(small, *self._maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
