"""Keeps a flight's map in the mission frame, from the opening climb to the last adjustment."""

import math
from dataclasses import dataclass, replace

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import Pose, camera_yaw_rad, level_camera
from app.mapping.sparse_map import SparseMap
from app.messages import Frame, MappingStarted, MapUpdate, Message, PoseEstimate
from app.slam.in_flight.freshness import Freshness
from app.slam.in_flight.working_map import FASTEST_MPS, REVISED_KEYFRAMES, WORTH_REBUILDING_M, WorkingMap
from app.slam.metric.mission_frame import Footing, MissionFrame
from app.slam.metric.telemetry_log import Signal, TelemetryLog
from app.slam.metric.video_lag import VideoLag
from app.slam.pictures import Picture
from app.slam.tracking.places import Expectation
from app.slam.upright import upright

_TRY_CLIMB_EVERY_S = 0.3
_REFIT_EVERY_SHARE = 0.15  # Of the keyframes. A large map changes little, and takes longer to fit.
_WORTH_CORRECTING = 0.03  # A change of scale, or a turn in radians. Each correction costs the mapper a rebuild.
_ASTRAY_M = 0.08
_PLACING_SLACK_M, _GPS_SLACK_M = 1.0, 4.0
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
    def __init__(
        self, working: WorkingMap, log: TelemetryLog, tilt_down_rad: float, footing: Footing | None, travelling: bool
    ) -> None:
        """With a footing, `working` is the map of the earlier flights."""
        self._working, self._log, self._tilt_down_rad = working, log, tilt_down_rad
        self._frame = MissionFrame(working, log, tilt_down_rad, footing) if footing else None
        self._lag = VideoLag(log, footing.lag_s if footing else 0.0)
        self._freshness, self._travelling = Freshness(), travelling
        self._fix: _Fix | None = None
        self._started: MappingStarted | None = None
        self._has_tracked = self._was_found = False
        self._next_try_s = -math.inf
        self._correction = self._adjustments = 0
        self._keyframe_count = self._fitted_count = working.keyframe_count
        self._sent: dict[int, Pose] = {}

    @property
    def footing(self) -> Footing | None:
        return self._frame.footing if self._frame else None

    def old_keyframes(self) -> list[Message]:
        return [self._update(self._frame)] if self._frame else []

    def begin(self, started: MappingStarted) -> None:
        hovering = self._log.reading(started.stamp_s)
        height_m = np.nan_to_num(
            _reading(self._log.range_m, started.stamp_s), nan=hovering.height_m if hovering else 1.0
        )
        place_m = np.array(started.place_m or (0.0, 0.0, height_m))
        self._started, self._fix = started, _Fix(started.stamp_s, place_m, 0.0, started.takeoff_yaw_rad)

    def track(self, frame: Frame) -> list[Message]:
        if self._fix is None or self._started is None or not self._freshness.is_new(picture := Picture(frame.image)):
            return []
        working, filmed_s, self._has_tracked = self._working, frame.stamp_s - self._lag.lag_s, True
        if not working.follow(frame, picture, self._expectation(self._fix, filmed_s), filmed_s):
            return []
        if not self._frame and working.has_depth and frame.stamp_s >= self._next_try_s:
            self._find_first_scale(frame, self._started)
        return self._report(self._frame, frame) if self._frame and working.keeps_scale(frame, self._lag.lag_s) else []

    def finish(self) -> SparseMap:
        if not self._working.refine() or self._frame is None:
            self._frame = None
            return upright(self._working.sparse_map())
        fit, origin = self._frame.settle()
        sparse, source = replace(self._working.sparse_map(), origin=origin), self._frame.footing.scale_source
        warnings = (_NO_GROUND,) * (fit.scale_doubt is None) + (_NOT_FOUND,) * (self._has_tracked > self._was_found)
        return replace(sparse, scale_source=source, scale_doubt=fit.scale_doubt, warnings=sparse.warnings + warnings)

    def _expectation(self, fix: _Fix, filmed_s: float) -> Expectation:
        turned_rad = _reading(self._log.yaw_rad, filmed_s) - fix.own_yaw_rad
        tilt_down_rad = self._log.tilt_down_rad(
            filmed_s, self._frame.tilt_down_rad if self._frame else self._tilt_down_rad
        )
        pose = level_camera(fix.position_m, fix.yaw_rad + np.nan_to_num(turned_rad), tilt_down_rad)
        reach_m = _PLACING_SLACK_M + FASTEST_MPS * max(0.0, filmed_s - fix.filmed_s)
        reach_m += _GPS_SLACK_M * (self._log.has_gps and not self._was_found)
        return Expectation(pose, reach_m, knows_heading=math.isfinite(turned_rad))

    def _find_first_scale(self, frame: Frame, started: MappingStarted) -> None:
        self._next_try_s = frame.stamp_s + _TRY_CLIMB_EVERY_S
        self._frame = MissionFrame.from_climb(self._working, self._log, self._tilt_down_rad, started)
        if self._frame:
            self._lag.lag_s = self._frame.footing.lag_s

    def _report(self, mission: MissionFrame, frame: Frame) -> list[Message]:
        working = self._working
        news: list[Message] = []
        mission.probe(frame)
        if working.keyframe_count > self._keyframe_count or working.adjustments > self._adjustments or not self._sent:
            news.append(self._update(mission))
        pose, yaw_rad = working.pose, camera_yaw_rad(working.pose)
        self._lag.add(frame.stamp_s, yaw_rad, float(pose.translation[2]))
        mission.footing.lag_s = self._lag.lag_s
        filmed_s = frame.stamp_s - self._lag.lag_s
        self._fix = _Fix(filmed_s, pose.translation, yaw_rad, _reading(self._log.yaw_rad, filmed_s))
        self._was_found = True
        return [*news, PoseEstimate(filmed_s, frame.stamp_s, pose, self._correction)]

    def _update(self, mission: MissionFrame) -> MapUpdate:
        working, poses = self._working, self._working.keyframe_poses()
        everything = working.adjustments > self._adjustments or not self._sent
        self._keyframe_count, self._adjustments = working.keyframe_count, working.adjustments
        moved = everything and any(
            np.linalg.norm(pose.translation - self._sent[number].translation) > WORTH_REBUILDING_M
            for number, pose in poses.items()
            if number in self._sent
        )
        if moved or self._keyframe_count - self._fitted_count >= _REFIT_EVERY_SHARE * len(poses):
            self._fitted_count = self._keyframe_count
            change = mission.fit().mission_from_map
            turn_rad = np.arccos(min(1.0, (np.trace(change.rotation) - 1) / 2))
            here_m = working.pose.translation
            is_astray = self._travelling and math.dist(change.move(working.pose).translation, here_m) > _ASTRAY_M
            if moved or is_astray or max(abs(change.scale - 1), turn_rad) > _WORTH_CORRECTING:
                working.move(change)
                self._lag.forget_frames()
                self._correction += 1
                poses, everything = working.keyframe_poses(), True
        revised = set(poses if everything else list(poses)[-REVISED_KEYFRAMES:])
        changed = [number for number in poses if number in revised or number not in self._sent]
        self._sent.update((number, poses[number]) for number in changed)
        return MapUpdate(tuple(filter(None, map(working.keyframe, changed))), self._correction)


def _reading(signal: Signal, stamp_s: float) -> float:
    return float(signal.at(np.array([stamp_s]))[0])
