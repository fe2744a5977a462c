"""Keyframes in, a fused surface out: what a flight shows, and what `--quality live` writes."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import shapely

from app.depth.interface import Stereo
from app.depth.live.maps import LiveDepths, foreground
from app.depth.selection import typical_depth
from app.geometry.arrays import Floats
from app.mapping.views import DepthMap
from app.meshing.volume import Volume, empty_chunk
from app.messages import Keyframe, MeshChunk

_FLIGHT_VOXEL_M, _COARSE_VOXEL_M = 0.04, 0.08
_FLIGHT_REACH_M = 9.0
_VOXEL_PIXELS = 2.5  # With no scale, lengths follow the first depth map.
_REACH_DEPTHS = 2.5
_MOVED_VOXELS = 0.75  # A correction that moves nothing further than this is not worth a rebuild.
_REBUILD_BATCH = 20


class LiveSurface:
    def __init__(
        self, stereo: Stereo, bounds_m: shapely.Polygon | None, depths: LiveDepths | None = None, coarse: bool = False
    ) -> None:
        """With bounds, lengths are metres and no surface grows outside them."""
        self.depths = depths or LiveDepths(stereo, in_flight=bounds_m is not None)
        self.chunks: dict[str, MeshChunk] = {}
        self._bounds_m, self._voxel_m = bounds_m, _COARSE_VOXEL_M if coarse else _FLIGHT_VOXEL_M
        shapely.prepare(bounds_m)
        self._volume = None if bounds_m is None else Volume(self._voxel_m)
        self._fused_as: dict[int, Keyframe] = {}
        self._backlog: deque[int] = deque()
        self._received_s: float | None = None
        self._stale_keys: set[str] = set()

    @property
    def rebuilding(self) -> bool:
        return bool(self._backlog)

    @property
    def overflowed(self) -> bool:
        return self._volume is not None and self._volume.overflowed

    def add(self, keyframe_id: int) -> list[int]:
        """Measures and fuses a keyframe that `depths` knows. Gives the ids that have a new map or sight."""
        measured_ids = self.depths.measure(keyframe_id)
        self._fuse_measured(measured_ids)
        return measured_ids

    def start_rebuild_if_moved(self) -> None:
        if self._volume is None or all(
            shift(then, self.depths.keyframe(then.id)) < _MOVED_VOXELS * self._volume.voxel
            for then in self._fused_as.values()
        ):
            return
        self._volume = None if self._bounds_m is None else Volume(self._voxel_m)
        self._fused_as, self._stale_keys = {}, set(self.chunks)
        self._backlog = deque(self.depths.confirmed_ids())

    def continue_rebuild(self) -> None:
        self._fuse_measured([self._backlog.popleft() for _ in range(min(_REBUILD_BATCH, len(self._backlog)))])

    def refresh_chunks(self) -> list[MeshChunk]:
        """Brings `chunks` up to date, and gives those that changed or went."""
        fresh = {key: empty_chunk(key) for key in sorted(self._stale_keys)}
        fresh.update({chunk.key: chunk for chunk in (self._volume.changed_chunks() if self._volume else [])})
        self._stale_keys = set()
        changed = [
            replace(chunk, received_s=self._received_s)
            for key, chunk in fresh.items()
            if not np.array_equal(chunk.vertices_m, (self.chunks.get(key) or empty_chunk(key)).vertices_m)
        ]
        self.chunks = {key: chunk for key, chunk in (self.chunks | fresh).items() if len(chunk.triangles)}
        return changed

    def fuse(self, keyframe: Keyframe, measured: DepthMap) -> None:
        if self._volume is None:
            self._volume = Volume(_VOXEL_PIXELS * typical_depth(keyframe) / measured.view.camera.fx)
        self._volume.integrate(self._wanted_points(keyframe, measured), measured)
        self._fused_as[keyframe.id] = keyframe
        if keyframe.received_s is not None and (self._received_s is None or keyframe.received_s > self._received_s):
            self._received_s = keyframe.received_s

    def _fuse_measured(self, keyframe_ids: Iterable[int]) -> None:
        for keyframe_id in keyframe_ids:
            measured = self.depths.depth_map(keyframe_id)
            if measured is not None:
                self.fuse(self.depths.keyframe(keyframe_id), measured)

    def _wanted_points(self, keyframe: Keyframe, measured: DepthMap) -> Floats:
        points = measured.points_camera()[::2, ::2].reshape(-1, 3)
        reach = _REACH_DEPTHS * typical_depth(keyframe) if self._bounds_m is None else _FLIGHT_REACH_M
        points = keyframe.mission_from_camera.apply(points[(points[:, 2] > 0) & (points[:, 2] < reach)])
        return points if self._bounds_m is None else points[shapely.contains_xy(self._bounds_m, points[:, :2])]


def shift(then: Keyframe, now: Keyframe) -> float:
    """How far the near part of what a keyframe sees has moved."""
    ahead = np.array([0.0, 0.0, foreground(then)])
    moved = now.mission_from_camera.apply(ahead * now.scale / then.scale) - then.mission_from_camera.apply(ahead)
    return float(np.linalg.norm(moved))
