"""The keyframe tracker: frames in, a sparse map out. Flights and imported videos share it."""

from collections import Counter
from pathlib import Path

import numpy as np

from app.errors import BadInput, MeshpilotError
from app.geometry.camera import Camera
from app.geometry.pose import Pose, Similarity
from app.mapping.sparse_map import SparseMap
from app.messages import Frame, Keyframe
from app.slam.pictures import Picture, Pictures, working_size
from app.slam.tracking.bundle import LensPrior
from app.slam.tracking.first_depth import usual_parallax_rad
from app.slam.tracking.landmark_map import LandmarkMap, Sighting, View
from app.slam.tracking.odometry import Odometry, OdometryOptions
from app.slam.tracking.places import Places
from app.slam.tracking.refinement import adjust_all, refine

_CALIBRATE_AT_VIEWS = (12, 24, 48, 96)
_FRAMES_OF_GRACE = 3  # A blurred or blank frame or two need not end the tracks.
_SEARCHING_FRAMES = 100  # After a loss in an import. Later, known places are looked for at keyframes only.
_FEWEST_VIEWS = 3  # A segment with fewer can have no depth.
_LOOP_SEARCH_EVERY_VIEWS = 3
_LEAST_PARALLAX_RAD = np.radians(0.45)
# Free space is mapped from keyframes, so a look round or a climb must leave some.
IN_FLIGHT = OdometryOptions(largest_turn_rad=np.radians(17), longest_move=0.42, deepest_guess=5.0, holds_size=True)
_NO_PARALLAX = (
    "The camera hardly moved, and turning on the spot shows no depth. Film again while moving round the subject."
)


class Tracker:
    """As a `VideoTracker` it shows the present segment alone, since each has a frame and a scale of its own."""

    def __init__(self, map_dir: Path, camera: Camera | None, *, in_flight: bool = False) -> None:
        """A flight's camera is nominal, and is refined from the pictures. A missing one is found from them."""
        self.pictures = Pictures(map_dir, may_wait=in_flight)
        self._given, self._nominal = camera, in_flight
        self._options = IN_FLIGHT if in_flight else OdometryOptions()
        self._size = (0, 0)
        self._lens: LensPrior | None = None
        self._frames = self._misses = self._frames_astray = self._calibrated_on = 0
        self.world = LandmarkMap(Camera.centred(1, 1, 1.0))
        self.places = Places(self.world, self.pictures)
        self.odometry: Odometry | None = None
        self.sightings: list[Sighting] = []
        self.sightings_by_name: dict[str, Sighting] = {}
        self.adjustments = 0  # How often the whole map has been adjusted or joined.

    def take_up(self, camera: Camera, views: list[View], landmarks: np.ndarray, sightings: list[Sighting]) -> None:
        """Starts from an earlier flight's map. The next frame begins a segment, until a place is recognised."""
        assert self._given is not None
        self._set_size(self._given.width, self._given.height)
        self.world.restore(camera, views, landmarks)
        self.sightings, self._calibrated_on = sightings, len(views)
        self.sightings_by_name = {sighting.name: sighting for sighting in sightings}

    def skim(self, frame: Frame, picture: Picture) -> bool:
        """Places a frame of calm footage at a third of the cost, but gives no pose now. If False, `track` it."""
        self._check_size(frame)
        sighting = self.odometry.skim(frame, picture) if self.odometry else None
        if sighting:
            self._frames += 1
            self._note(sighting)
        return sighting is not None

    def track(self, frame: Frame, picture: Picture | None = None) -> bool:
        """Whether the frame was placed. If so, `odometry` has its pose and segment."""
        self._check_size(frame)
        self._frames += 1
        picture, view_count = picture or Picture(frame.image), len(self.world.views)
        odometry = self._follow(frame, picture)
        if odometry is None:
            return False
        made_view = len(self.world.views) > view_count
        self._frames_astray += 1
        is_astray = self._frames_astray < _SEARCHING_FRAMES or self.places.fixed_segment not in (None, odometry.segment)
        if made_view or (is_astray and self._frames_astray % 4 == 1):
            self.adjustments += self.places.rejoin(odometry, frame, picture)
        if made_view and len(self.world.views) % _LOOP_SEARCH_EVERY_VIEWS == 0:
            self.adjustments += self.places.close_loop(odometry, picture)
        if made_view and self._lens and odometry.has_depth:
            self._calibrate(odometry)
        self._note(odometry.sighting(frame))
        return True

    def pose(self, name: str) -> Pose | None:
        sighting = self.sightings_by_name.get(name)
        return sighting.rough_pose if sighting and sighting.view.segment == self._lasting_segment() else None

    def keyframes(self) -> list[Keyframe]:
        segment = self._lasting_segment()
        return [] if segment is None else [self.keyframe(view) for view in self.world.segment(segment)]

    def keyframe(self, view: View) -> Keyframe:
        ids = view.ids[self.world.measured(view.ids)]
        landmarks = view.pose.inverse().apply(self.world.positions(ids)).astype(np.float32)
        camera, path = self.world.camera.resized(*self._size), self.pictures.path(view.index)
        return Keyframe(view.index, view.name, path, camera, view.pose, ids, landmarks, view.scale)

    def move(self, segment: int, new_from_old: Similarity) -> None:
        if self.odometry and self.odometry.segment == segment:
            self.odometry.move(new_from_old)
        else:
            self.world.move_segment(segment, new_from_old)

    def finish(self) -> SparseMap:
        """The longest stretch of the footage that holds together, adjusted as a whole. It has no scale."""
        lengths = Counter(sighting.view.segment for sighting in self.sightings)
        if not lengths:
            raise MeshpilotError("The pictures show nothing to follow. Film a textured subject in good light.")
        segment = next((number for number, _ in lengths.most_common() if self._has_parallax(number)), None)
        if segment is None:
            raise MeshpilotError(_NO_PARALLAX)
        return self.sparse_map(segment, self.refine(segment))

    def refine(self, segment: int) -> float:
        """Closes loops and adjusts everything. Returns the mean reprojection error in pixels."""
        views = self.world.segment(segment)
        error_px = refine(self.world, self.pictures, views, self._lens)
        if not self._has_parallax(segment):  # Asked again, since a wrong lens can pass a turn off as parallax.
            raise MeshpilotError(_NO_PARALLAX)
        return error_px * self._size[0] / self.world.camera.width

    def sparse_map(self, segment: int, error_px: float) -> SparseMap:
        poses: dict[str, Pose] = {
            sighting.name: self.world.place(sighting) for sighting in self.sightings if sighting.view.segment == segment
        }
        keyframes = tuple(self.keyframe(view) for view in self.world.segment(segment))
        return SparseMap(keyframes, poses, self._frames, None, error_px)

    def _note(self, sighting: Sighting) -> None:
        self.sightings.append(sighting)
        self.sightings_by_name[sighting.name] = sighting

    def _lasting_segment(self) -> int | None:
        """The present one, unless it is so young that it may be forgotten and its views' numbers used again."""
        odometry = self.odometry
        return odometry.segment if odometry and len(self.world.views) - odometry.segment >= _FEWEST_VIEWS else None

    def _has_parallax(self, segment: int) -> bool:
        views = self.world.segment(segment)
        is_measured = any(self.world.measured(view.ids).any() for view in views)
        return is_measured and usual_parallax_rad(self.world, views) >= _LEAST_PARALLAX_RAD

    def _check_size(self, frame: Frame) -> None:
        size = frame.image.shape[1], frame.image.shape[0]
        if not any(self._size):
            self._set_size(*size)
        elif size != self._size:
            raise BadInput(f"The picture changes size at frame {frame.name}. Cut the video there and use one part.")

    def _set_size(self, width: int, height: int) -> None:
        self._size, working = (width, height), working_size(width, height)
        # Between a phone and a drone, which is near enough to start from.
        camera = self._given.resized(*working) if self._given else Camera.centred(*working, 0.85 * max(working))
        self.world.camera = camera
        if self._nominal:
            self._lens = LensPrior(camera, focal_share=0.04, centre_share=0.02)
        elif not self._given:
            self._lens = LensPrior(camera, focal_share=0.6, centre_share=0.012)
        elif not any(camera.dist):  # No real lens has none, so it was not measured.
            self._lens = LensPrior(camera, focal_share=0.001, centre_share=0.0002, distortion=0.1)

    def _follow(self, frame: Frame, picture: Picture) -> Odometry | None:
        if self.odometry and self.odometry.follow(frame, picture):
            self._misses = 0
            return self.odometry
        self._misses += 1
        if self.odometry and self._misses < _FRAMES_OF_GRACE:
            return None
        is_fixed = self.odometry and self.odometry.segment == self.places.fixed_segment
        if self.odometry and not is_fixed and len(self.world.views) - self.odometry.segment < _FEWEST_VIEWS:
            self._forget(self.odometry.segment)
        fresh = Odometry(self.world, self.pictures, self._options, picture)
        if not fresh.start(frame):
            return None
        self.odometry, self._misses, self._frames_astray = fresh, 0, 0
        return fresh

    def _forget(self, segment: int) -> None:
        """Drops the newest segment. Water or static starts one every few frames, and they must not pile up."""
        while self.sightings and self.sightings[-1].view.index >= segment:
            self.sightings_by_name.pop(self.sightings.pop().name, None)
        self.world.forget_views_from(segment)
        self.odometry = None

    def _calibrate(self, odometry: Odometry) -> None:
        views = self.world.segment(odometry.segment)
        if len(views) in _CALIBRATE_AT_VIEWS and len(views) > self._calibrated_on:
            self._calibrated_on = len(views)
            adjust_all(self.world, views, self._lens, rounds=max(5, 200 // len(views)))
            odometry.pose = views[-1].pose
            self.adjustments += 1
