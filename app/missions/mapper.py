"""The mapper stage: keyframes in; the live mesh, the surface's points and the occupancy grid out."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from app.depth.interface import Stereo
from app.depth.sweep import SweepStereo
from app.geometry.arrays import Floats
from app.geometry.scan_plan import ScanPlan
from app.mapping.cells import in_clumps, occupancy, thinned
from app.messages import MapUpdate, MeshChunk, Message, SurfaceCloud
from app.missions.live_surface import LiveSurface

_BEYOND_FENCE_M = 1.5  # What stands just outside the fence can still be hit.
_WAITING_KEYFRAMES = 8
_DEPTH_PERIOD_S = 0.35
_PUBLISH_PERIOD_S = 1.0
_CLOUD_CELL_M = 0.08
_GRID_CELL_M = 0.16
_MIN_CLUMP_POINTS = 10


class Mapper:
    def __init__(self, plan: ScanPlan | None, stereo: Stereo | None = None) -> None:
        """With no plan the scale is unknown, and only the mesh is sent."""
        self._in_metres = plan is not None
        self._surface = LiveSurface(stereo or SweepStereo(), plan.fence_m.buffer(_BEYOND_FENCE_M) if plan else None)
        self._surface.depths.warm_up()
        self._waiting: deque[int] = deque(maxlen=_WAITING_KEYFRAMES)
        self._chunk_points_m: dict[str, Floats] = {}
        self._newest_correction = self._fused_correction = 0
        self._next_depth_s = self._next_publish_s = -math.inf

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        for message in inbox:
            if isinstance(message, MapUpdate):
                self._waiting.extend(self._surface.depths.update(message.keyframes))
                self._newest_correction = message.correction
        # A rebuild is finished and sent before the next starts, so a run of corrections cannot silence the mapper.
        if self._fused_correction != self._newest_correction and not self._surface.rebuilding:
            self._surface.start_rebuild_if_moved()
            self._fused_correction = self._newest_correction
            self._next_publish_s = now_s
        self._surface.continue_rebuild()
        if now_s >= self._next_depth_s:
            self._measure_newest(now_s)
        if now_s < self._next_publish_s or self._surface.rebuilding:
            return []
        return self._publish(now_s)

    def _measure_newest(self, now_s: float) -> None:
        while self._waiting:
            if self._surface.add(self._waiting.pop()):
                self._next_depth_s = now_s + _DEPTH_PERIOD_S
                return

    def _publish(self, now_s: float) -> list[Message]:
        """The cloud goes out even when it is unchanged: its stamp tells the planner how far mapping has got."""
        changed = self._surface.refresh_chunks()
        if not changed and not self._surface.chunks:
            return []
        self._next_publish_s = now_s + _PUBLISH_PERIOD_S
        return [*changed, *(self._obstacles(changed, now_s) if self._in_metres else [])]

    def _obstacles(self, changed: Sequence[MeshChunk], now_s: float) -> list[Message]:
        self._chunk_points_m.update({chunk.key: thinned(chunk.vertices_m, _CLOUD_CELL_M) for chunk in changed})
        points_m = np.vstack(list(self._chunk_points_m.values()))
        points_m = points_m[in_clumps(points_m, _GRID_CELL_M, _MIN_CLUMP_POINTS)]
        return [
            SurfaceCloud(now_s, self._fused_correction, points_m),
            occupancy(points_m, _GRID_CELL_M, now_s, self._fused_correction),
        ]
