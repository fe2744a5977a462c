"""Ties a flight's map to the mission frame, by what the drone measured while it filmed."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from app.geometry.pose import Similarity
from app.messages import ScaleSource
from app.slam.metric import Evidence, MetricFit, fit_mission_frame, nominal_up
from app.slam.sway import height_over_growth_m
from app.slam.telemetry_log import TelemetryLog, match
from app.slam.working_map import Seen, WorkingMap

_ENOUGH = 0.5, 0.2  # Metres climbed, and the share of the reading that the video may leave unexplained.
_ENOUGH_IF_RAGGED = 1.15, 0.3
_LEVELLED_S, _LEVELLED_SHARE = 0.7, 0.08
_OPENING_FRAMES = 600  # How far back the climb is looked for.
_PROBE_EVERY_S, _PROBE_EVERY_M = 0.5, 0.02  # Often in a climb, which tells most of the scale.
_READING_EVERY_S = 0.1
_FEW_PROBES = 100  # So many are placed afresh at each fit.
_MOST_LANDMARKS = 6000


@dataclass
class Footing:
    """It lasts from one flight to the next, so that all share the first one's frame."""

    scale_source: ScaleSource
    first_name: str  # The frame over the take-off point.
    first_height_m: float
    first_yaw_rad: float
    lag_s: float  # The video's, as last known.
    ranges_m: dict[str, float] = field(default_factory=dict)  # Down from some of the frames, by their names.


class MissionFrame:
    def __init__(self, working: WorkingMap, log: TelemetryLog, tilt_down_rad: float, footing: Footing) -> None:
        self._working, self._log, self._tilt_down_rad, self.footing = working, log, tilt_down_rad, footing
        self._probed_s = self._probed_m = -math.inf

    @classmethod
    def from_climb(
        cls, working: WorkingMap, log: TelemetryLog, tilt_down_rad: float, takeoff_yaw_rad: float
    ) -> MissionFrame | None:
        """Moves the map into metres, once the video shows a climb that the drone also measured."""
        sightings = working.frames()
        recent = sightings[-_OPENING_FRAMES:]
        recent = recent[:: len(recent) // 30 + 1]
        poses = [working.place(seen.name, with_care=True) for seen in recent]
        heights = np.array([pose.translation for pose in poses]) @ nominal_up(poses[0], tilt_down_rad)
        received_s = np.array([seen.stamp_s for seen in recent])
        by_range = match(log.range_m, received_s, heights)
        climb = by_range or match(log.height_m, received_s, heights)
        is_ragged = height_over_growth_m(log.range_m, received_s[-1]) is not None
        if is_ragged and np.ptp(heights[received_s > received_s[-1] - _LEVELLED_S]) > _LEVELLED_SHARE * np.ptp(heights):
            return None  # Through such noise, only both ends of the climb tell the lag from the scale.
        span_m, unexplained = _ENOUGH_IF_RAGGED if is_ragged else _ENOUGH
        if climb is None or climb.gain <= 0 or climb.span < span_m or climb.unexplained > unexplained:
            return None
        filmed_s = np.array([seen.stamp_s for seen in sightings]) - climb.lag_s
        yaws_rad, ranges_m = log.yaw_rad.at(filmed_s), log.range_m.at(filmed_s)
        first = int(np.isnan(yaws_rad).argmin())
        height_m = float(np.nan_to_num(ranges_m[first], nan=log.height_m.at(filmed_s)[first]))
        source: ScaleSource = "range" if by_range else "odometry"
        yaw_rad = float(yaws_rad[first]) - takeoff_yaw_rad
        footing = Footing(source, sightings[first].name, height_m, yaw_rad, climb.lag_s)
        frame = cls(working, log, tilt_down_rad, footing)
        for seen in sightings:
            frame.probe(seen)
        working.move(Similarity(climb.gain, np.eye(3), np.zeros(3)))
        working.move(frame.fit().mission_from_map)
        working.fix()
        return frame

    def probe(self, seen: Seen) -> None:
        """Notes the range below a frame of this flight, if that adds anything."""
        range_m = float(self._log.range_m.at(np.array([seen.stamp_s - self.footing.lag_s]))[0])
        has_changed, since_s = abs(range_m - self._probed_m) >= _PROBE_EVERY_M, seen.stamp_s - self._probed_s
        is_due = since_s >= (_READING_EVERY_S if has_changed else _PROBE_EVERY_S)
        if is_due and math.isfinite(range_m):
            self._probed_s, self._probed_m = seen.stamp_s, range_m
            self.footing.ranges_m[seen.name] = range_m

    def fit(self, with_care: bool = False) -> MetricFit:
        working, footing = self._working, self.footing
        with_care |= len(footing.ranges_m) <= _FEW_PROBES
        poses = [working.place(name, with_care) for name in footing.ranges_m]
        return fit_mission_frame(
            Evidence(
                [working.place(footing.first_name, with_care=True), *poses],
                np.array([np.nan, *footing.ranges_m.values()]),
                working.landmarks(_MOST_LANDMARKS),
                footing.first_height_m,
                footing.first_yaw_rad,
                self._tilt_down_rad,
            )
        )
