"""How fresh the pilot's inputs are, and whether they are good enough to take off."""

import math
import statistics
from collections import deque

from app.flight.safety import Limits
from app.messages import Message, PoseEstimate, Telemetry, VideoPacket

_STEADY_VIDEO_S = 2.0  # A Tello's stream can start, send a score of pictures and stall.
_SCAN_PCT = 15.0  # Above the reserve: less would not pay for a take-off and a few steps.
_READINGS = 5  # One wild reading must not end a flight.


class Vitals:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._recent: deque[Telemetry] = deque(maxlen=_READINGS)
        self._video_s: float | None = None
        self._video_since_s = math.inf
        self._pose_s: float | None = None
        self.tracking_losses = 0

    def note(self, message: Message) -> None:
        match message:
            case Telemetry():
                self._recent.append(message)
            case VideoPacket():
                if self._video_s is None or message.stamp_s - self._video_s > self._limits.stale_s:
                    self._video_since_s = message.stamp_s
                self._video_s = message.stamp_s
            case PoseEstimate():
                if self._pose_s is not None and message.received_s - self._pose_s > self._limits.pose_stale_s:
                    self.tracking_losses += 1
                self._pose_s = message.received_s

    @property
    def telemetry(self) -> Telemetry | None:
        return self._recent[-1] if self._recent else None

    @property
    def airborne(self) -> bool:
        return any(each.airborne for each in self._recent)

    @property
    def battery_pct(self) -> float:
        return statistics.median(each.battery_pct for each in self._recent)

    @property
    def range_down_m(self) -> float | None:
        ranges_m = [each.range_down_m for each in self._recent if each.range_down_m is not None]
        return statistics.median(ranges_m) if len(ranges_m) > _READINGS // 2 else None

    @property
    def height_m(self) -> float:
        return statistics.median(max(each.height_m, each.range_down_m or 0.0) for each in self._recent)

    def telemetry_age_s(self, now_s: float) -> float:
        return now_s - self._recent[-1].stamp_s if self._recent else math.inf

    def video_age_s(self, now_s: float) -> float:
        return math.inf if self._video_s is None else now_s - self._video_s

    def pose_age_s(self, now_s: float) -> float | None:
        """From its picture's arrival, so a tracker that falls behind counts like one that is lost."""
        return None if self._pose_s is None else now_s - self._pose_s

    def fresh(self, now_s: float) -> bool:
        """A move begins only on inputs that are younger than those that would stop it."""
        ages_s = self.telemetry_age_s(now_s), self.video_age_s(now_s)
        pose_age_s = self.pose_age_s(now_s) or 0.0
        return max(ages_s) <= self._limits.stale_s / 2 and pose_age_s <= self._limits.pose_stale_s * 2 / 3

    def missing_stream(self, now_s: float) -> str | None:
        if self.telemetry_age_s(now_s) > self._limits.stale_s / 2:
            return "The drone answers but sends no telemetry. Let its UDP state port (8890) through the firewall"
        if self.video_age_s(now_s) > self._limits.stale_s / 2 or now_s - self._video_since_s < _STEADY_VIDEO_S:
            return "The drone sends no steady video. Let its UDP video port (11111) through the firewall, or restart it"
        return None

    def weak_battery(self) -> str | None:
        needed_pct = self._limits.reserve_pct + _SCAN_PCT
        if self._recent and self.battery_pct < needed_pct:
            return f"The battery is at {self.battery_pct:.0f} %, and a scan needs {needed_pct:.0f} %. Fit a charged one"
        return None
