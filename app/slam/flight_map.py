"""Keeps a flight's map in the mission frame, from the opening climb to the last adjustment."""

import math
from dataclasses import dataclass, replace

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import Pose, camera_yaw_rad, level_camera
from app.mapping.sparse_map import SparseMap
from app.messages import Frame, Keyframe, MappingStarted, MapUpdate, Message, PoseEstimate
from app.slam.freshness import Freshness
from app.slam.landmark_map import View
from app.slam.lost_scale import regain_scale
from app.slam.mission_frame import Footing, MissionFrame
from app.slam.odometry import Odometry
from app.slam.pictures import Picture
from app.slam.places import Expectation
from app.slam.sway import allow_for_sway, height_over_growth_m
from app.slam.telemetry_log import Signal, TelemetryLog
from app.slam.tracker import Tracker
from app.slam.upright import upright
from app.slam.video_lag import VideoLag

_TRY_CLIMB_EVERY_S = 0.3
_REFIT_EVERY_SHARE = 0.15  # Of the views. A large map changes little, and takes longer to fit.
_WORTH_CORRECTING = 0.03  # A change of scale, or a turn in radians. Each correction costs the mapper a rebuild.
_WORTH_REBUILDING_M = 0.05
_UNSCALED_M = 0.4
_REVISED_VIEWS = 7
_PLACING_SLACK_M, _FASTEST_MPS = 1.0, 1.3
_NO_GROUND = "Little ground was seen, so the scale rests on the opening climb alone. Check one known length."
_NOT_FOUND = "The last flight never found itself in the map, so it adds nothing. Take off from the first point."


@dataclass(frozen=True, eq=False)
class _Fix:
    """Where the drone was last known to be, and what its own yaw read then."""

    filmed_s: float
    position_m: Floats
    yaw_rad: float
    own_yaw_rad: float


class FlightMap:
    def __init__(self, tracker: Tracker, log: TelemetryLog, tilt_down_rad: float, footing: Footing | None) -> None:
        """With a footing, the tracker holds the map of the earlier flights."""
        self._tracker, self._log, self._tilt_down_rad = tracker, log, tilt_down_rad
        self._frame = MissionFrame(tracker, log, tilt_down_rad, footing) if footing else None
        self._lag = VideoLag(log, footing.lag_s if footing else 0.0)
        self._freshness = Freshness()
        self._fix: _Fix | None = None
        self._has_tracked = self._was_found = False
        self._next_try_s = -math.inf
        self._correction = self._adjustments = 0
        self._old_views = self._view_count = self._fitted_views = len(tracker.world.views)
        self._sent: dict[int, Pose] = {}

    @property
    def footing(self) -> Footing | None:
        return self._frame.footing if self._frame else None

    def old_keyframes(self) -> list[Message]:
        return [self._update(self._frame)] if self._frame else []

    def begin(self, started: MappingStarted) -> None:
        height_m = np.nan_to_num(_reading(self._log.range_m, started.stamp_s), nan=1.0)
        self._fix = _Fix(started.stamp_s, np.array([0.0, 0.0, height_m]), 0.0, started.takeoff_yaw_rad)

    def track(self, frame: Frame) -> list[Message]:
        if self._fix is None or not self._freshness.is_new(picture := Picture(frame.image)):
            return []
        tracker, view_count, self._has_tracked = self._tracker, len(self._tracker.world.views), True
        tracker.places.expected = self._expectation(self._fix, frame.stamp_s - self._lag.lag_s)
        odometry = tracker.odometry if tracker.track(frame, picture) else None
        if odometry and len(tracker.world.views) != view_count:
            self._allow_for_sway(odometry, frame.stamp_s - self._lag.lag_s)
        if odometry and not self._frame and odometry.has_depth and frame.stamp_s >= self._next_try_s:
            self._find_first_scale(odometry, frame, self._fix.own_yaw_rad)
        if odometry is None or self._frame is None or odometry.segment != self._frame.footing.segment:
            return []
        if odometry.unscaled_since and odometry.has_depth and len(tracker.world.views) > view_count:
            stamps_s = np.array([frame.stamp_s, odometry.unscaled_since.stamp_s])
            tracker.adjustments += regain_scale(
                tracker.world, odometry, *self._log.range_m.at(stamps_s - self._lag.lag_s)
            )
        return [] if _has_moved_unscaled(odometry) else self._report(self._frame, odometry, frame)

    def finish(self) -> SparseMap:
        if self._frame is None:
            return upright(self._tracker.finish())
        footing = self._frame.footing
        error_px = self._tracker.refine(footing.segment)
        fit = self._frame.fit(with_care=True)
        self._tracker.move(footing.segment, fit.mission_from_map)
        warnings = (_NO_GROUND,) * (fit.scale_doubt is None) + (_NOT_FOUND,) * (self._has_tracked > self._was_found)
        sparse = self._tracker.sparse_map(footing.segment, error_px, footing.scale_source)
        return replace(sparse, scale_doubt=fit.scale_doubt, warnings=warnings)

    def _expectation(self, fix: _Fix, filmed_s: float) -> Expectation:
        turned_rad = _reading(self._log.yaw_rad, filmed_s) - fix.own_yaw_rad
        pose = level_camera(fix.position_m, fix.yaw_rad + np.nan_to_num(turned_rad), self._tilt_down_rad)
        reach_m = _PLACING_SLACK_M + _FASTEST_MPS * max(0.0, filmed_s - fix.filmed_s)
        return Expectation(pose, reach_m, knows_heading=math.isfinite(turned_rad))

    def _allow_for_sway(self, odometry: Odometry, filmed_s: float) -> None:
        if height_m := height_over_growth_m(self._log.range_m, filmed_s):
            in_metres = odometry.segment == self._tracker.places.fixed_segment
            allow_for_sway(self._tracker.world, odometry, height_m, self._tilt_down_rad, in_metres)

    def _find_first_scale(self, odometry: Odometry, frame: Frame, takeoff_yaw_rad: float) -> None:
        self._next_try_s = frame.stamp_s + _TRY_CLIMB_EVERY_S
        tracker, log = self._tracker, self._log
        self._frame = MissionFrame.from_climb(tracker, odometry.segment, log, self._tilt_down_rad, takeoff_yaw_rad)
        if self._frame:
            self._lag.lag_s = self._frame.footing.lag_s

    def _report(self, mission: MissionFrame, odometry: Odometry, frame: Frame) -> list[Message]:
        tracker = self._tracker
        news: list[Message] = []
        mission.probe(tracker.sightings[-1])
        has_changed = len(tracker.world.views) > self._view_count or tracker.adjustments > self._adjustments
        if has_changed or not self._sent:
            news.append(self._update(mission))
        pose, yaw_rad = odometry.pose, camera_yaw_rad(odometry.pose)
        self._lag.add(frame.stamp_s, yaw_rad, float(pose.translation[2]))
        mission.footing.lag_s = self._lag.lag_s
        filmed_s = frame.stamp_s - self._lag.lag_s
        self._fix = _Fix(filmed_s, pose.translation, yaw_rad, _reading(self._log.yaw_rad, filmed_s))
        self._was_found = True
        return [*news, PoseEstimate(filmed_s, frame.stamp_s, pose, self._correction, len(odometry.tracks))]

    def _update(self, mission: MissionFrame) -> MapUpdate:
        tracker, segment = self._tracker, mission.footing.segment
        views = tracker.world.segment(segment)
        everything = tracker.adjustments > self._adjustments or not self._sent
        self._view_count, self._adjustments = len(tracker.world.views), tracker.adjustments
        moved = everything and any(
            np.linalg.norm(view.pose.translation - self._sent[view.index].translation) > _WORTH_REBUILDING_M
            for view in views
            if view.index in self._sent
        )
        if moved or self._view_count - self._fitted_views >= _REFIT_EVERY_SHARE * len(views):
            self._fitted_views = self._view_count
            change = mission.fit().mission_from_map
            turn_rad = np.arccos(min(1.0, (np.trace(change.rotation) - 1) / 2))
            if moved or max(abs(change.scale - 1), turn_rad) > _WORTH_CORRECTING:
                tracker.move(segment, change)
                self._lag.forget_frames()
                self._correction += 1
                everything = True
        revised = set(views if everything else views[-_REVISED_VIEWS:])
        changed = [view for view in views if view in revised or view.index not in self._sent]
        self._sent.update((view.index, view.pose) for view in changed)
        on_disk = [view for view in changed if tracker.pictures.is_written(view.index)]
        return MapUpdate(tuple(map(self._keyframe, on_disk)), self._correction)

    def _keyframe(self, view: View) -> Keyframe:
        """An earlier flight's stamps are on another clock."""
        return replace(self._tracker.keyframe(view), received_s=view.stamp_s if view.index >= self._old_views else None)


def _reading(signal: Signal, stamp_s: float) -> float:
    return float(signal.at(np.array([stamp_s]))[0])


def _has_moved_unscaled(odometry: Odometry) -> bool:
    """After a turn that left no known depth in view, distances are a guess. To the pilot that is lost tracking."""
    since = odometry.unscaled_since
    return since is not None and bool(np.linalg.norm(odometry.pose.translation - since.pose.translation) > _UNSCALED_M)
