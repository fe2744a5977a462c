"""The making of one depth map, as a task that carries its own pictures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from app.depth.interface import DepthRange, Stereo
from app.geometry.pose import Pose
from app.mapping.views import DepthMap, StoredPicture, View
from app.messages import Keyframe

_CACHED_PICTURES = 16


@dataclass(frozen=True, eq=False)
class StereoTask:
    shots: tuple[tuple[StoredPicture, Pose], ...]  # The reference, and then its sources.
    pixels: int
    depths: DepthRange

    @classmethod
    def of(cls, keyframes: Sequence[Keyframe], pixels: int, depths: DepthRange) -> StereoTask:
        return cls(tuple((StoredPicture.of(each), each.mission_from_camera) for each in keyframes), pixels, depths)


class StereoWorker:
    def __init__(self, stereo: Stereo) -> None:
        self._stereo = stereo
        self._undistorted = lru_cache(_CACHED_PICTURES)(StoredPicture.undistorted)

    def measure(self, task: StereoTask) -> DepthMap:
        reference, *sources = (View(*self._undistorted(picture, task.pixels), pose) for picture, pose in task.shots)
        return self._stereo.measure(reference, sources, task.depths).halved()
