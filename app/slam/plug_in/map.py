"""Any `VideoTracker`'s map as a flight works on it. What cannot be believed counts as lost tracking."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import Pose, Similarity
from app.mapping.sparse_map import SparseMap
from app.messages import Frame, Keyframe
from app.slam.in_flight.map_tally import Tally, write_tally
from app.slam.in_flight.working_map import POINTS_SHOWN_S
from app.slam.interface import VideoTracker
from app.slam.metric.mission_frame import Footing
from app.slam.metric.telemetry_log import TelemetryLog
from app.slam.pictures import Picture
from app.slam.plug_in.keyframes import HeldKeyframes
from app.slam.plug_in.output import sound_map, sound_pose
from app.slam.plug_in.scale import ScaleWatch
from app.slam.plug_in.steps import Steps
from app.slam.tracking.places import Expectation
from app.slam.upright import distinct_landmarks

_LIST_EVERY_S = 0.3  # Listing keyframes may be slow. It is done sooner if the newest has moved.
_FEWEST_LANDMARKS = 15
_POINTS_SHOWN = 400
_FEW_DOUBTED = 5


@dataclass(frozen=True)
class _Seen:
    name: str
    stamp_s: float


class PlugInMap:
    """A `WorkingMap`. An exception in the plug-in is let through, and ends the stage."""

    def __init__(self, map_dir: Path, tracker: VideoTracker, log: TelemetryLog) -> None:
        self._map_dir, self._tracker = map_dir, tracker
        self._held = HeldKeyframes()
        self._scale = ScaleWatch(self._held, log.range_m)
        self._steps: Steps | None = None  # Once the map is in metres.
        self._stamps_s: dict[str, float] = {}
        self._poses: dict[str, Pose] = {}  # As last believed.
        self._doubted: set[str] = set()
        self._placed = _Seen("", -math.inf)
        self._listed_s = -math.inf
        self._watched: tuple[str, Pose | None] = "", None  # The newest keyframe's frame, at the last listing.
        self._is_same_map = False
        self._shown: Keyframe | None = None
        self._final: SparseMap | None = None

    @property
    def pose(self) -> Pose:
        return self._poses[self._placed.name]

    @property
    def has_depth(self) -> bool:
        return any(len(keyframe.landmark_ids) >= _FEWEST_LANDMARKS for keyframe in self._held.listed())

    @property
    def keyframe_count(self) -> int:
        return len(self._held.by_id)

    @property
    def adjustments(self) -> int:
        return self._held.adjustments

    def follow(self, frame: Frame, picture: Picture, expected: Expectation, filmed_s: float) -> bool:
        self._stamps_s[frame.name] = frame.stamp_s
        given = sound_pose(self._tracker.pose(frame.name)) if self._tracker.track(frame) else None
        if given is None:
            return False
        new = self._list_keyframes(frame.stamp_s) if self._is_listing_due(frame.stamp_s) else []
        pose = self._held.held_from_given.move(given)
        if self._steps and not (self._is_same_map and self._steps.admits(pose, frame.stamp_s, expected)):
            self._doubted.add(frame.name)
            return False
        self._placed, self._poses[frame.name] = _Seen(frame.name, frame.stamp_s), pose
        for keyframe, given_pose in new:
            self._admit(keyframe, given_pose)
        return True

    def keeps_scale(self, frame: Frame, lag_s: float) -> bool:
        if self._listed_s == frame.stamp_s:
            self._scale.update(self.pose.translation, frame.stamp_s - lag_s)
        if not self._scale.allows(self.pose.translation):
            self._doubted.add(frame.name)
        return frame.name not in self._doubted

    def frames(self) -> list[_Seen]:
        """Asked only until the map is in metres. A tracker that needs a warm-up places its first frames late."""
        given = {name: self._given_pose(name) for name in self._stamps_s if name != self._placed.name}
        known = {name: self._held.held_from_given.move(pose) for name, pose in given.items() if pose}
        self._poses = known | {self._placed.name: self.pose}
        return [_Seen(name, self._stamps_s[name]) for name in self._poses]

    def place(self, name: str, with_care: bool) -> Pose:
        """As last believed, if the plug-in has forgotten it or now puts it somewhere else."""
        if given := self._given_pose(name):
            pose = self._held.held_from_given.move(given)
            if self._final or self._held.is_near(pose, self._poses[name]):
                self._poses[name] = pose
        return self._poses[name]

    def landmarks(self, most: int) -> Floats:
        return distinct_landmarks(self.sparse_map().keyframes if self._final else self._held.listed(), most)

    def keyframe_poses(self) -> dict[int, Pose]:
        doubted = set(self._scale.doubted_keyframes())
        return {number: held.pose for number, held in self._held.by_id.items() if number not in doubted}

    def keyframe(self, number: int) -> Keyframe | None:
        keyframe = self._held.keyframe(number)
        if not keyframe.image_path.is_file():
            return None
        if len(keyframe.landmark_ids) >= _FEWEST_LANDMARKS:
            self._shown = keyframe
        return replace(keyframe, received_s=self._stamps_s.get(keyframe.name))

    def tracked_pixels(self, stamp_s: float) -> Floats:
        """A plug-in does not say what it follows, so these are the newest landmarks where its pose puts them."""
        if self._shown is None or abs(stamp_s - self._placed.stamp_s) >= POINTS_SHOWN_S:
            return np.empty((0, 2))
        camera, points = self._shown.camera, self._shown.landmarks_camera
        camera_from_keyframe = self.pose.inverse() @ self._shown.mission_from_camera
        points = camera_from_keyframe.apply(points[:: len(points) // _POINTS_SHOWN + 1])
        pixels = camera.project(points[points[:, 2] > 0.1])
        return pixels[camera.contains(pixels)]

    def move(self, new_from_old: Similarity) -> None:
        self._held.move(new_from_old)
        self._poses = {name: new_from_old.move(pose) for name, pose in self._poses.items()}
        if self._steps:
            self._steps.move(new_from_old)

    def fix(self) -> None:
        self._steps = Steps(self.pose.translation, self._placed.stamp_s)

    def write_pictures(self) -> None:
        """The plug-in has written its own."""

    def refine(self) -> bool:
        self._final = sound_map(self._tracker.finish(), self._map_dir)
        final = self._final.frame_poses
        pairs = [(held.pose, final[held.given.name]) for held in self._held.by_id.values() if held.given.name in final]
        if self._steps is None or (held_from_given := self._held.aligned(pairs)) is None:
            return False
        self._held.held_from_given = held_from_given
        return True

    def sparse_map(self) -> SparseMap:
        assert self._final is not None
        sparse, count = self._final.moved(self._held.held_from_given), len(self._doubted)
        doubt = f"For {count} pictures the tracker had jumped or lost its scale, and was not believed. Check the model."
        return replace(sparse, warnings=sparse.warnings + (doubt,) * (count > _FEW_DOUBTED))

    def save(self, tally: Tally, footing: Footing | None) -> None:
        pictures = [keyframe.image_path for keyframe in self._final.keyframes] if self._final else []
        write_tally(self._map_dir, replace(tally, plugged_in=True), pictures, {}, {})

    def _given_pose(self, name: str) -> Pose | None:
        return self._final.frame_poses.get(name) if self._final else sound_pose(self._tracker.pose(name))

    def _is_listing_due(self, stamp_s: float) -> bool:
        name, then = self._watched
        if not self._is_same_map or stamp_s >= self._listed_s + _LIST_EVERY_S:
            return True
        now = self._given_pose(name)
        return now is None or then is None or not np.array_equal(now.matrix, then.matrix)

    def _list_keyframes(self, stamp_s: float) -> list[tuple[Keyframe, Pose]]:
        """Follows the known ones, and gives those that are yet to be admitted."""
        given = self._tracker.keyframes()
        listing = {each.id: (each, pose) for each in given if (pose := sound_pose(each.mission_from_camera))}
        self._listed_s, self._is_same_map = stamp_s, bool(listing)
        if listing:
            self._watched = given[-1].name, self._given_pose(given[-1].name)
        if self._steps is None:
            self._held.start_from(listing)
            return []
        newest = next(reversed(self._held.by_id.values()))
        before_m = newest.pose.translation
        self._is_same_map = self._held.follow(listing)
        self._steps.shift(newest.pose.translation - before_m)
        return [listed for number, listed in listing.items() if number not in self._held.by_id]

    def _admit(self, keyframe: Keyframe, given_pose: Pose) -> None:
        """A keyframe in a wrong place would free space that is not free."""
        if keyframe.name in self._doubted or keyframe.name not in self._stamps_s:
            return
        assert self._steps is not None
        pose = self._held.held_from_given.move(given_pose)
        if keyframe.name in self._poses:
            is_believed = self._held.is_near(pose, self._poses[keyframe.name])
        else:
            is_believed = self._steps.can_reach(pose.translation, self._stamps_s[keyframe.name])
        if is_believed:
            self._held.add(keyframe, given_pose)
