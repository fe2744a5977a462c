"""How fresh the drone's streams are, what they say of its state, and whether that is good enough to take off."""

import math
import statistics
from collections import deque

from app.flight.safety.rules import Limits
from app.messages import Message, RigReading, Telemetry, VideoPacket

_STEADY_VIDEO_S = 2.0  # A Tello's stream can start, send a score of pictures and stall.
_READINGS = 5  # One wild reading must not end a flight.
_LINKED_S = 0.45  # Logged flights have gaps of up to 0.36 s.


class Vitals:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._recent: deque[Telemetry] = deque(maxlen=_READINGS)
        self._video_s = -math.inf
        self._video_since_s = math.inf
        self.rig_reading: RigReading | None = None

    def note(self, message: Message) -> None:
        match message:
            case Telemetry():
                self._recent.append(message)
            case VideoPacket():
                self._note_picture(message.stamp_s)
            case RigReading():
                if self.rig_reading is None or not set(message.jpegs) & set(self.rig_reading.jpegs):  # Else one froze.
                    self._note_picture(message.stamp_s)
                self.rig_reading = message

    def _note_picture(self, stamp_s: float) -> None:
        if stamp_s - self._video_s > self._limits.stale_s:
            self._video_since_s = stamp_s
        self._video_s = stamp_s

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
    def temperature_c(self) -> float:
        return statistics.median(each.temperature_c for each in self._recent)

    @property
    def heights_m(self) -> tuple[float, float]:
        """By the drone's own reckoning, and by its range if it has one."""
        own_m = statistics.median(each.height_m for each in self._recent)
        return own_m, statistics.median(each.range_down_m or own_m for each in self._recent)

    def range_down_m(self, now_s: float) -> float | None:
        return self._recent[-1].range_down_m if self.telemetry_age_s(now_s) <= _LINKED_S else None

    def telemetry_age_s(self, now_s: float) -> float:
        return now_s - self._recent[-1].stamp_s if self._recent else math.inf

    def video_age_s(self, now_s: float) -> float:
        return now_s - self._video_s

    def linked(self, now_s: float) -> bool:
        return min(self.telemetry_age_s(now_s), self.video_age_s(now_s)) <= _LINKED_S

    def missing_stream(self, now_s: float) -> str | None:
        if self.telemetry_age_s(now_s) > self._limits.stale_s / 2:
            return "The drone answers but sends no telemetry. Let its UDP port (a Tello's is 8890) through the firewall"
        if self.video_age_s(now_s) > self._limits.stale_s / 2 or now_s - self._video_since_s < _STEADY_VIDEO_S:
            return "The drone sends no steady video. Restart it, or open its port (a Tello's is 11111) in the firewall"
        return None

    def unfit(self) -> str | None:
        needed_pct = self._limits.takeoff_pct
        if self._recent and self.battery_pct < needed_pct:
            cause = f"The battery is at {self.battery_pct:.0f} %, and a flight needs {needed_pct:.0f} %"
            return f"{cause}. Fit a charged one"
        if self._recent and self.temperature_c >= self._limits.hot_c:
            return f"The drone is at {self.temperature_c:.0f} °C and may switch itself off. Let it cool in the shade"
        return None
