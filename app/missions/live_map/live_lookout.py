"""Keeps a `Lookout` in step with a map that grows and is corrected."""

from collections import deque
from collections.abc import Iterable

from app.depth.live.maps import LiveDepths
from app.geometry.flight_plan import FlightPlan
from app.messages import Keyframe, Message
from app.missions.live_map.live_surface import shift
from app.missions.live_map.lookout import Lookout

_MOVED_M = 0.05  # A correction that moves nothing further than this is not worth a rebuild.
_REBUILD_BATCH = 40


class LiveLookout:
    """While it rebuilds, it goes on reporting the old map under the old correction's number."""

    def __init__(self, plan: FlightPlan, depths: LiveDepths) -> None:
        self._plan, self._depths = plan, depths
        self._shown = self._growing = Lookout(plan)
        self._shown_correction = self._growing_correction = 0
        self._added_as: dict[int, Keyframe] = {}
        self._backlog: deque[int] = deque()
        self.has_news = False

    @property
    def rebuilding(self) -> bool:
        return self._shown is not self._growing

    def add(self, keyframe_ids: Iterable[int]) -> None:
        for keyframe_id in keyframe_ids:
            if sight := self._depths.sight(keyframe_id):
                self._growing.add(sight)
                self._added_as[keyframe_id] = self._depths.keyframe(keyframe_id)
                self.has_news |= not self.rebuilding

    def follow(self, correction: int) -> None:
        """Does a slice of the work. A rebuild ends before the next starts, so a run of corrections cannot stall it."""
        if correction != self._growing_correction and not self.rebuilding:
            self._growing_correction = correction
            if any(shift(then, self._depths.keyframe(then.id)) > _MOVED_M for then in self._added_as.values()):
                self._growing, self._backlog, self._added_as = Lookout(self._plan), deque(self._added_as), {}
        self.add([self._backlog.popleft() for _ in range(min(_REBUILD_BATCH, len(self._backlog)))])
        if not self._backlog and self._shown_correction != self._growing_correction:
            self._shown, self._shown_correction, self.has_news = self._growing, self._growing_correction, True

    @property
    def correction(self) -> int:
        return self._shown_correction

    def report(self, stamp_s: float) -> list[Message]:
        self.has_news = False
        return self._shown.report(stamp_s, self._shown_correction)
