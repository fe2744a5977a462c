"""Notices when the camera is back at a known place: to join the map after a loss, or to close a loop."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.spatial.transform import Rotation

from app.geometry.pose import Pose, Similarity
from app.messages import Frame
from app.slam.pictures import Picture, Pictures, thumbnail
from app.slam.tracking.landmark_map import LandmarkMap, View, separations
from app.slam.tracking.odometry import Odometry
from app.slam.tracking.pose_graph import spread_correction
from app.slam.tracking.recognition import Recogniser, Recognition

_FEWEST_MEASURED = 35
_NEAR = 0.45  # As `separations` measures it.
_ALIKE = 0.8  # The product of two thumbnails.
_ALREADY_TIED = 0.1  # The share of its landmarks that a view has in common with an old one.
_MOST_DRIFT = 0.25  # Of the way flown round a loop. A place that needs more is a look-alike.
_FLIGHT_DRIFT_M, _FLIGHT_DRIFT = 0.6, 0.015  # A flight is tracked far better, and is steered by its poses.
_MOST_DRIFT_RAD = np.radians(30)
_MOST_HEADING_ERROR_RAD, _USUAL_HEADING_ERROR_RAD = np.radians(45), np.radians(20)
_EXPECTED_VIEWS = 12
_USUAL_INVERSE_DEPTH = 0.25  # Of a flight's scene, in metres.


@dataclass(frozen=True, eq=False)
class Expectation:
    """Where a drone should be in the fixed segment. It tells look-alike sides apart, and old video from new."""

    pose: Pose
    reach_m: float
    knows_heading: bool

    def admits(self, pose: Pose) -> bool:
        is_facing = pose.rotation[:, 2] @ self.pose.rotation[:, 2] > np.cos(_MOST_HEADING_ERROR_RAD)
        is_near = np.linalg.norm(pose.translation - self.pose.translation) <= self.reach_m
        return bool(is_near and (is_facing or not self.knows_heading))

    def supports(self, pose: Pose) -> bool:
        turn_rad = Rotation.from_matrix(pose.rotation.T @ self.pose.rotation).magnitude()
        return self.knows_heading and bool(turn_rad < _USUAL_HEADING_ERROR_RAD) and self.admits(pose)


class Places:
    def __init__(self, world: LandmarkMap, pictures: Pictures) -> None:
        self._world = world
        self._recogniser = Recogniser(world, pictures)
        self.fixed_segment: int | None = None  # Others are moved into its frame, never it into theirs.
        self.expected: Expectation | None = None
        self._searches = 0

    def rejoin(self, odometry: Odometry, frame: Frame, picture: Picture) -> bool:
        """Joins the present segment and another, if the picture shows a part of that."""
        others = [view for view in self._world.views if view.segment != odometry.segment]
        if not others:
            return False
        alike = np.argsort(-np.array([view.thumbnail for view in others]) @ thumbnail(picture))
        most_alike = islice(filter(self._is_mapped, (others[row] for row in alike)), 3)
        last_seen = islice(filter(self._is_mapped, reversed(others)), 1)
        candidates = list(dict.fromkeys([*self._expected(others), *most_alike, *last_seen]))
        known = self._recogniser.recognise(picture, candidates, self._is_likely)
        if known is None:
            return False
        own, other = odometry.segment, known.view.segment
        if other == self.fixed_segment and self.expected and not self.expected.admits(known.pose):
            return False
        other_from_own = self._change_to(odometry, known)
        if other == self.fixed_segment or (other < own and own != self.fixed_segment):
            odometry.move(other_from_own)
            odometry.segment = other
        else:
            self._world.move_segment(other, other_from_own.inverse())
        for view in self._world.views:
            if view.segment in (own, other):
                view.segment = odometry.segment
        odometry.take_up(known.tracks)
        odometry.keep(frame)
        return True

    def close_loop(self, odometry: Odometry, picture: Picture) -> bool:
        """Called when `picture` has just become a view. Takes out the drift since its place was last seen."""
        views = self._world.segment(odometry.segment)
        here, old = views[-1], odometry.older_views()
        if not old or not odometry.has_depth:
            return False
        apart = separations(here.pose, odometry.inverse_depth, old)
        likeness = np.array([view.thumbnail for view in old]) @ here.thumbnail
        rows = [apart.argmin()] * bool(apart.min() < _NEAR) + [likeness.argmax()] * bool(likeness.max() > _ALIKE)
        candidates = [old[row] for row in dict.fromkeys(rows) if self._is_mapped(old[row])]
        if any(np.isin(here.ids, view.ids).mean() > _ALREADY_TIED for view in candidates):
            return False
        known = self._recogniser.recognise(picture, candidates)
        if known is None:
            return False
        change = self._change_to(odometry, known)
        centres = np.array([view.pose.translation for view in views[views.index(known.view) :]])
        drift = np.linalg.norm(known.pose.translation - here.pose.translation)
        way = np.linalg.norm(np.diff(centres, axis=0), axis=1).sum()
        in_flight = odometry.segment == self.fixed_segment
        if drift > _MOST_DRIFT * way or (in_flight and drift > _FLIGHT_DRIFT_M + _FLIGHT_DRIFT * way):
            return False
        if Rotation.from_matrix(change.rotation).magnitude() > _MOST_DRIFT_RAD:
            return False
        spread_correction(self._world, views, known.view, here, change)
        odometry.pose = here.pose
        here.see(known.tracks.ids, known.tracks.pixels)
        odometry.take_up(known.tracks)
        return True

    def _expected(self, views: list[View]) -> list[View]:
        """The view nearest to where the drone should be, and one more that changes from search to search."""
        fixed = [view for view in views if view.segment == self.fixed_segment]
        if not (fixed and self.expected):
            return []
        order = np.argsort(separations(self.expected.pose, _USUAL_INVERSE_DEPTH, fixed))
        nearest = list(islice(filter(self._is_mapped, (fixed[row] for row in order)), _EXPECTED_VIEWS))
        self._searches += 1
        return nearest and [nearest[0], nearest[self._searches % len(nearest)]]

    def _is_likely(self, view: View, pose: Pose) -> bool:
        return view.segment == self.fixed_segment and self.expected is not None and self.expected.supports(pose)

    def _is_mapped(self, view: View) -> bool:
        return bool(self._world.measured(view.ids).sum() >= _FEWEST_MEASURED)

    def _change_to(self, odometry: Odometry, known: Recognition) -> Similarity:
        """What moves the camera to where it was recognised. The scale compares neighbouring landmarks' depths."""
        theirs = self._world.inverse_depths(known.tracks.ids, known.pose)
        own = odometry.tracks[self._world.measured(odometry.tracks.ids)]
        if odometry.has_depth and len(own):
            gaps_px = np.linalg.norm(known.tracks.pixels[:, None] - own.pixels, axis=2)
            ratios = self._world.inverse_depths(own.ids, odometry.pose)[gaps_px.argmin(axis=1)] / theirs
            scale = float(np.median(ratios[gaps_px.min(axis=1) <= np.median(gaps_px.min(axis=1))]))
        else:
            scale = odometry.inverse_depth / odometry.scene_inverse_depth(theirs)
        rotation = known.pose.rotation @ odometry.pose.rotation.T
        return Similarity(scale, rotation, known.pose.translation - scale * rotation @ odometry.pose.translation)
