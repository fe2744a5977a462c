"""The mapper stage: keyframes in; the live mesh, and what the lookout makes of them, out."""

import math
from collections import deque
from collections.abc import Sequence

from app.depth.interface import Stereo
from app.depth.live.maps import LiveDepths
from app.depth.stereo.sweep import SweepStereo
from app.geometry.flight_plan import FlightPlan
from app.mapping.space.voxels import BEYOND_FENCE_M
from app.messages import MapUpdate, Message
from app.missions.live_map.live_lookout import LiveLookout
from app.missions.live_map.live_surface import LiveSurface
from app.missions.live_map.lookout import warm_up

_DEPTH_PERIOD_S = 0.15  # Leaves some of the core to the other stages.
# A keyframe waits so long for the next, which sees what the target hid from the older ones: the way ahead.
_PATIENCE_S = 0.75
_BEHIND_KEYFRAMES = 3  # With more waiting, the newest goes first and the rest wait for a lull.
_CATCH_UP_BATCH = 3
_MESH_PERIOD_S, _COARSE_MESH_PERIOD_S, _CATCH_UP_MESH_PERIOD_S = 0.2, 1.0, 2.0
_NEWS_PERIOD_S, _QUIET_PERIOD_S = 0.45, 0.9


class Mapper:
    def __init__(self, plan: FlightPlan | None, stereo: Stereo | None = None, depths: LiveDepths | None = None) -> None:
        """With no plan the scale is unknown, and only the mesh is sent."""
        bounds_m = plan.mapped_m.buffer(BEYOND_FENCE_M) if plan else None
        coarse = plan is not None and plan.aircraft.gps  # Its pictures hold several times as much surface.
        self._surface = LiveSurface(stereo or SweepStereo(brackets=plan is not None), bounds_m, depths, coarse)
        self._mesh_period_s = _COARSE_MESH_PERIOD_S if coarse else _MESH_PERIOD_S
        self._lookout = LiveLookout(plan, self._surface.depths) if plan else None
        self._surface.depths.warm_up()
        if plan:
            warm_up()
        self._started = False
        self._first: deque[int] = deque()  # The opening climb, or a whole earlier flight.
        self._waiting: list[int] = []
        self._correction = self._mesh_correction = 0
        self._ripe_s = self._next_depth_s = self._next_mesh_s = self._reported_s = -math.inf
        self._reported_correction: int | None = None

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        for message in inbox:
            if isinstance(message, MapUpdate):
                new_ids = self._surface.depths.update(message.keyframes)
                (self._waiting if self._started else self._first).extend(new_ids)
                self._ripe_s = now_s + _PATIENCE_S if new_ids else self._ripe_s
                self._started, self._correction = self._started or bool(new_ids), message.correction
        if self._lookout:
            self._lookout.follow(self._correction)
            if self._lookout.rebuilding or self._reported_correction not in (None, self._lookout.correction):
                return self._report(now_s)  # The drone waits for the corrected map, so nothing else is done.
        self._measure(now_s)
        return [*self._report(now_s), *self._mesh(now_s)]

    def _measure(self, now_s: float) -> None:
        if self._first:
            for _ in range(min(_CATCH_UP_BATCH, len(self._first))):
                self._add(self._first.popleft())
            return
        held = int(now_s < self._ripe_s)
        while (ripe := len(self._waiting) - held) > 0 and now_s >= self._next_depth_s:
            if self._add(self._waiting.pop(ripe - 1 if ripe > _BEHIND_KEYFRAMES else 0)):
                self._next_depth_s = now_s + _DEPTH_PERIOD_S

    def _add(self, keyframe_id: int) -> bool:
        measured_ids = self._surface.add(keyframe_id)
        if self._lookout:
            self._lookout.add(measured_ids)
        return bool(measured_ids)

    def _report(self, now_s: float) -> list[Message]:
        """It goes out even when unchanged, as the sign that the mapper lives."""
        lookout = self._lookout
        if lookout is None or not self._started or self._first:
            return []
        period_s = _NEWS_PERIOD_S if lookout.has_news else _QUIET_PERIOD_S
        if now_s < self._reported_s + period_s and lookout.correction == self._reported_correction:
            return []
        self._reported_s, self._reported_correction = now_s, lookout.correction
        return lookout.report(now_s)

    def _mesh(self, now_s: float) -> Sequence[Message]:
        # A rebuild is finished and sent before the next starts, so a run of corrections cannot silence the mesh.
        if self._mesh_correction != self._correction and not self._surface.rebuilding:
            self._surface.start_rebuild_if_moved()
            self._mesh_correction, self._next_mesh_s = self._correction, now_s
        self._surface.continue_rebuild()
        if now_s < self._next_mesh_s or self._surface.rebuilding:
            return []
        changed = self._surface.refresh_chunks()
        if changed:
            self._next_mesh_s = now_s + (_CATCH_UP_MESH_PERIOD_S if self._first else self._mesh_period_s)
        return changed
