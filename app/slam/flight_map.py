"""Keeps a flight's map in the mission frame, from the opening climb to the last adjustment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.errors import MeshpilotError
from app.geometry.pose import Pose, Similarity, camera_yaw_rad
from app.mapping.sparse_map import SparseMap
from app.messages import Frame, MapUpdate, Message, PoseEstimate, ScaleSource
from app.slam.landmark_map import Sighting
from app.slam.metric import Evidence, MetricFit, fit_mission_frame, nominal_up
from app.slam.odometry import Odometry
from app.slam.telemetry_log import TelemetryLog, match
from app.slam.tracker import Tracker
from app.slam.upright import upright

_LEAST_CLIMB_M = 0.5
_OPENING_FRAMES = 600  # How far back the climb is looked for.
_REFIT_EVERY_VIEWS = 6
_WORTH_CORRECTING = 0.03  # A change of scale, or a turn in radians. Each correction costs the mapper a rebuild.
_WORTH_REBUILDING_M = 0.05
_LEAST_TURN_RAD = np.radians(25)
_UNSCALED_M = 0.4
_REVISED_VIEWS = 7
_NO_GROUND = "Little ground was seen, so the scale rests on the opening climb alone. Check one known length."


class FlightMap:
    def __init__(self, tracker: Tracker, log: TelemetryLog, tilt_down_rad: float, takeoff_yaw_rad: float) -> None:
        self._tracker, self._log = tracker, log
        self._tilt_down_rad, self._takeoff_yaw_rad = tilt_down_rad, takeoff_yaw_rad
        self._segment: int | None = None  # The one in metres.
        self._scale_source: ScaleSource = "range"
        self._lag_s = 0.0
        self._next_try_s = -np.inf
        self._correction = self._adjustments = self._view_count = 0
        self._sent: dict[int, Pose] = {}

    def track(self, frame: Frame) -> list[Message]:
        odometry = self._tracker.odometry if self._tracker.track(frame) else None
        if odometry is None:
            return []
        if self._segment is None and odometry.has_depth and frame.stamp_s >= self._next_try_s:
            self._next_try_s = frame.stamp_s + 0.3
            self._find_first_scale(odometry.segment)
        if odometry.segment != self._segment or _has_moved_unscaled(odometry):
            return []
        news: list[Message] = []
        if len(self._tracker.world.views) > self._view_count or self._tracker.adjustments > self._adjustments:
            news.append(self._update(odometry.segment))
        filmed_s = frame.stamp_s - self._lag_s
        return [*news, PoseEstimate(filmed_s, frame.stamp_s, odometry.pose, self._correction, len(odometry.tracks))]

    def finish(self) -> SparseMap:
        if self._segment is None:
            return upright(self._tracker.finish())
        error_px = self._tracker.refine(self._segment)
        fit = self._fit(self._segment)
        self._tracker.move(self._segment, fit.mission_from_map)
        sparse = self._tracker.sparse_map(self._segment, error_px, self._scale_source)
        return replace(sparse, scale_doubt=fit.scale_doubt, warnings=(_NO_GROUND,) if fit.scale_doubt is None else ())

    def _find_first_scale(self, segment: int) -> None:
        """The climb as the video shows it, against the climb as the drone measured it."""
        sightings = self._recent_sightings(segment)
        sightings = sightings[:: len(sightings) // 30 + 1]
        poses = [self._tracker.world.place(sighting) for sighting in sightings]
        heights = np.array([pose.translation for pose in poses]) @ nominal_up(poses[0], self._tilt_down_rad)
        received_s = np.array([sighting.stamp_s for sighting in sightings])
        for source, signal in (("range", self._log.range_m), ("odometry", self._log.height_m)):
            climb = match(signal, received_s, heights)
            if climb is None:
                continue
            if climb.span >= _LEAST_CLIMB_M and climb.gain > 0 and climb.unexplained < 0.2:
                self._segment, self._lag_s = segment, climb.lag_s
                self._scale_source = "range" if source == "range" else "odometry"
                self._tracker.places.fixed_segment = segment
                self._tracker.move(segment, Similarity(climb.gain, np.eye(3), np.zeros(3)))
                self._tracker.move(segment, self._fit(segment).mission_from_map)
            return

    def _update(self, segment: int) -> MapUpdate:
        tracker = self._tracker
        views = tracker.world.segment(segment)
        everything = tracker.adjustments > self._adjustments or not self._sent
        self._view_count, self._adjustments = len(tracker.world.views), tracker.adjustments
        moved = everything and any(
            np.linalg.norm(view.pose.translation - self._sent[view.index].translation) > _WORTH_REBUILDING_M
            for view in views
            if view.index in self._sent
        )
        if moved or len(views) % _REFIT_EVERY_VIEWS == 0:
            self._refit_lag(segment)
            change = self._fit(segment).mission_from_map
            turn_rad = np.arccos(min(1.0, (np.trace(change.rotation) - 1) / 2))
            if moved or max(abs(change.scale - 1), turn_rad) > _WORTH_CORRECTING:
                tracker.move(segment, change)
                self._correction += 1
                everything = True
        changed = views if everything else views[-_REVISED_VIEWS:]
        self._sent.update((view.index, view.pose) for view in changed)
        return MapUpdate(tuple(map(tracker.keyframe, changed)), self._correction)

    def _refit_lag(self, segment: int) -> None:
        sightings = self._recent_sightings(segment)
        yaws_rad = np.unwrap([camera_yaw_rad(sighting.rough_pose) for sighting in sightings])
        turn = match(self._log.yaw_rad, np.array([sighting.stamp_s for sighting in sightings]), yaws_rad)
        if turn and turn.span > _LEAST_TURN_RAD and turn.unexplained < 0.1:
            self._lag_s = turn.lag_s

    def _recent_sightings(self, segment: int) -> Sequence[Sighting]:
        return [seen for seen in self._tracker.sightings[-_OPENING_FRAMES:] if seen.view.segment == segment]

    def _fit(self, segment: int) -> MetricFit:
        world, log = self._tracker.world, self._log
        views = world.segment(segment)
        filmed_s = np.array([view.stamp_s for view in views]) - self._lag_s
        ids = np.unique(np.concatenate([view.ids for view in views]))
        ranges_m = log.range_m.at(filmed_s)
        known = ~np.isnan(yaws_rad := log.yaw_rad.at(filmed_s))
        if not known.any():
            raise MeshpilotError("The drone sent no telemetry, so the map has no scale. Check the firewall.")
        first = int(known.argmax())
        first_height_m = np.nan_to_num(ranges_m[first], nan=log.height_m.at(filmed_s)[first])
        return fit_mission_frame(
            Evidence(
                [view.pose for view in views[first:]],
                ranges_m[first:],
                world.positions(ids[world.measured(ids)]),
                float(first_height_m),
                float(yaws_rad[first]) - self._takeoff_yaw_rad,
                self._tilt_down_rad,
            )
        )


def _has_moved_unscaled(odometry: Odometry) -> bool:
    """After a turn that left no known depth in view, distances are a guess. To the pilot that is lost tracking."""
    since = odometry.unscaled_since
    return since is not None and bool(np.linalg.norm(odometry.pose.translation - since.pose.translation) > _UNSCALED_M)
