"""Our own tracker's map as a flight works on it, with the help that the drone's readings can give."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.drones.interface import Capabilities
from app.geometry.arrays import Floats
from app.geometry.pose import Pose, Similarity
from app.mapping.sparse_map import SparseMap
from app.messages import Frame, Keyframe
from app.slam.in_flight.lost_scale import UNSCALED_M, regain_scale, settle_scale
from app.slam.in_flight.map_tally import Tally
from app.slam.in_flight.saved_map import load_map, save_map
from app.slam.in_flight.sway import allow_for_sway, height_over_growth_m
from app.slam.in_flight.working_map import POINTS_SHOWN_S
from app.slam.metric.mission_frame import Footing
from app.slam.metric.telemetry_log import TelemetryLog
from app.slam.pictures import Picture
from app.slam.tracking.landmark_map import Sighting, View
from app.slam.tracking.odometry import Odometry
from app.slam.tracking.places import Expectation
from app.slam.tracking.tracker import Tracker
from app.slam.tracking.warm_up import compile_kernels


class OwnMap:
    """A `WorkingMap`."""

    def __init__(self, map_dir: Path, capabilities: Capabilities, log: TelemetryLog, travelling: bool = False) -> None:
        compile_kernels()
        self._map_dir, self._log, self._tilt_down_rad = map_dir, log, capabilities.camera_tilt_down_rad
        self._tracker = Tracker(map_dir, capabilities.camera, in_flight=True)
        self._world = self._tracker.world
        self._old_views = self._views_before_frame = 0
        self._error_px, self._travelling = math.nan, travelling
        self._turned_at: View | None = None  # The last view at which the scale was lost.

    def load(self) -> Footing:
        footing = load_map(self._map_dir, self._tracker)
        self._old_views = len(self._world.views)
        return footing

    @property
    def pose(self) -> Pose:
        return self._odometry.pose

    @property
    def has_depth(self) -> bool:
        return self._odometry.has_depth

    @property
    def keyframe_count(self) -> int:
        return len(self._world.views)

    @property
    def adjustments(self) -> int:
        return self._tracker.adjustments

    def follow(self, frame: Frame, picture: Picture, expected: Expectation, filmed_s: float) -> bool:
        self._tracker.places.expected, self._views_before_frame = expected, self.keyframe_count
        if self._travelling and self._tracker.odometry and self._is_in_metres:
            range_m = float(self._log.range_m.at(np.array([filmed_s]))[0])
            self._odometry.over_floor = range_m if range_m > 0 else None
        if not self._tracker.track(frame, picture):
            return False
        is_changed = self.keyframe_count != self._views_before_frame
        if is_changed and (height_m := height_over_growth_m(self._log.range_m, filmed_s)):
            tilt_down_rad = self._log.tilt_down_rad(filmed_s, self._tilt_down_rad)
            allow_for_sway(self._world, self._odometry, height_m, tilt_down_rad, self._is_in_metres)
        return True

    def keeps_scale(self, frame: Frame, lag_s: float) -> bool:
        if not self._is_in_metres:
            return False
        odometry = self._odometry
        self._turned_at = odometry.unscaled_since or self._turned_at
        if self._turned_at and odometry.has_depth and self.keyframe_count > self._views_before_frame:
            stamps_s = np.array([frame.stamp_s, self._turned_at.stamp_s]) - lag_s
            range_m, before_m = self._log.range_m.at(stamps_s)
            if odometry.unscaled_since:
                flown_m = math.dist(*map(self._log.flown_m, stamps_s))
                self._tracker.adjustments += regain_scale(self._world, odometry, range_m, before_m, flown_m)
            else:
                self._tracker.adjustments += settle_scale(self._world, odometry, self._turned_at, range_m)
        since = odometry.unscaled_since
        return since is None or math.dist(odometry.pose.translation, since.pose.translation) <= UNSCALED_M

    def frames(self) -> list[Sighting]:
        segment = self._segment
        return [seen for seen in self._tracker.sightings if seen.view.segment == segment]

    def place(self, name: str, with_care: bool) -> Pose:
        seen = self._tracker.sightings_by_name[name]
        return self._world.place(seen) if with_care else seen.rough_pose

    def landmarks(self, most: int) -> Floats:
        ids = np.unique(np.concatenate([view.ids for view in self._world.segment(self._segment)]))
        ids = ids[self._world.measured(ids)]
        return self._world.positions(ids[:: len(ids) // most + 1])

    def keyframe_poses(self) -> dict[int, Pose]:
        return {view.index: view.pose for view in self._world.segment(self._segment)}

    def keyframe(self, number: int) -> Keyframe | None:
        if not self._tracker.pictures.is_written(number):
            return None
        view = self._world.views[number]
        # An earlier flight's stamps are on another clock.
        return replace(self._tracker.keyframe(view), received_s=view.stamp_s if number >= self._old_views else None)

    def tracked_pixels(self, stamp_s: float) -> Floats:
        sightings, odometry = self._tracker.sightings, self._tracker.odometry
        is_tracking = bool(sightings) and abs(stamp_s - sightings[-1].stamp_s) < POINTS_SHOWN_S
        return odometry.tracks.pixels if odometry and is_tracking else np.empty((0, 2))

    def move(self, new_from_old: Similarity) -> None:
        self._tracker.move(self._segment, new_from_old)

    def fix(self) -> None:
        self._tracker.places.fixed_segment = self._odometry.segment

    def write_pictures(self) -> None:
        self._tracker.pictures.write_waiting()

    def refine(self) -> bool:
        if self._tracker.places.fixed_segment is None:
            return False  # `sparse_map` then chooses a segment, and refines it.
        self._error_px = self._tracker.refine(self._segment)
        return True

    def sparse_map(self) -> SparseMap:
        if self._tracker.places.fixed_segment is None:
            return self._tracker.finish()
        return self._tracker.sparse_map(self._segment, self._error_px)

    def save(self, tally: Tally, footing: Footing | None) -> None:
        save_map(self._map_dir, tally, self._tracker, footing)

    @property
    def _odometry(self) -> Odometry:
        assert self._tracker.odometry is not None
        return self._tracker.odometry

    @property
    def _segment(self) -> int:
        fixed = self._tracker.places.fixed_segment
        return self._odometry.segment if fixed is None else fixed

    @property
    def _is_in_metres(self) -> bool:
        return self._odometry.segment == self._tracker.places.fixed_segment
