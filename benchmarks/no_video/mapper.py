"""A stand-in for the mapper: the real `Lookout`, fed by the stand-in for stereo."""

from collections.abc import Sequence
from dataclasses import replace

from app.depth.live.guesses import short_of_m
from app.geometry.flight_plan import FlightPlan
from app.geometry.goto_plan import GotoPlan
from app.mapping.sight import Guess
from app.messages import Coverage, Message, SpaceMap
from app.missions.live_map.lookout import Lookout
from benchmarks.no_video.stereo import Measurement, StandInStereo
from benchmarks.no_video.tracker import StandInTracker

_DEPTH_PERIOD_S = 0.15
_PUBLISH_PERIOD_S = 0.5
_REBUILD_S_PER_MAP = 0.015


class StandInMapper:
    def __init__(
        self, plan: FlightPlan, tracker: StandInTracker, stereo: StandInStereo, earlier: Sequence[Measurement] = ()
    ) -> None:
        self.measurements = list(earlier)
        self._plan, self._tracker, self._stereo = plan, tracker, stereo
        self._taken = len(tracker.keyframes)
        self._next_depth_s = self._next_publish_s = 0.0
        self._report: list[Message] = []  # Kept until a sight is added, which saves time.
        self._rebuild(0.0)

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        tracker = self._tracker
        if tracker.correction != self._correction:
            self._rebuild(now_s)
        if tracker.has_scale and self._taken < len(tracker.keyframes) and now_s >= self._next_depth_s:
            self._measure_next(now_s)
        if now_s < self._next_publish_s or not self.measurements:
            return []
        self._next_publish_s = now_s + _PUBLISH_PERIOD_S
        self._report = self._report or self._lookout.report(now_s, self._correction)
        return [_restamped(message, now_s) for message in self._report]

    def _measure_next(self, now_s: float) -> None:
        keyframes = self._tracker.keyframes
        measurement = self._stereo.measure(keyframes[self._taken], keyframes)
        self._taken, self._next_depth_s = self._taken + 1, now_s + _DEPTH_PERIOD_S
        self.measurements.append(measurement)
        self._add(measurement)

    def _rebuild(self, now_s: float) -> None:
        self._lookout, self._correction = Lookout(self._plan), self._tracker.correction
        self._next_publish_s = now_s + _REBUILD_S_PER_MAP * len(self.measurements)
        for measurement in self.measurements:
            self._add(measurement)

    def _add(self, measurement: Measurement) -> None:
        self._report = []
        sight = measurement.sight(self._stereo.camera, self._tracker.mission_from_true)
        if isinstance(self._plan, GotoPlan):  # The true depth stands in for the network's.
            true_m = measurement.true_depth_m
            clear_m = short_of_m(true_m) * measurement.depth_m.any()
            sight = replace(sight, guess=Guess(true_m, clear_m, wall_m=0 * clear_m))
        self._lookout.add(sight)


def _restamped(message: Message, now_s: float) -> Message:
    return replace(message, stamp_s=now_s) if isinstance(message, SpaceMap | Coverage) else message
