"""Finds known landmarks in a picture: from a pose that is nearly right, or from none at all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from app.geometry.arrays import Floats, Image, Ints
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.slam.pictures import Picture, Pictures
from app.slam.tracking.bundle import Points
from app.slam.tracking.landmark_map import OUTLIER_PX, LandmarkMap, View, directions_from
from app.slam.tracking.patches import MARGIN_PX, PATCH_SIDE, find_patches
from app.slam.tracking.tracks import Tracks, cells_of, is_mild

_WIDEST_VIEW_CHANGE_RAD = np.radians(30)
_GOOD_MATCH = 0.85
_FEWEST_DESCRIBED = 12
_FEWEST_CONFIRMED, _FEWEST_BRIDGING = 35, 24
_DESCRIPTOR_SIZE_PX = 3.5  # In the half-size picture; SIFT describes six times this.


def refind(world: LandmarkMap, grey: Image, pose: Pose, ids: Ints, taken: Floats, reach_px: int) -> Tracks:
    """Looks for landmarks where `pose` expects them: at most one in each grid cell not `taken`."""
    ids = ids[world.measured(ids)]
    return _search(world.camera, grey, pose, ids, world.points(ids), world.landmarks["patch"], ids, taken, reach_px)


def _search(
    camera: Camera,
    grey: Image,
    pose: Pose,
    ids: Ints,
    points: Points,
    patches: Image,
    patch_rows: Ints,
    taken: Floats,
    reach_px: int,
) -> Tracks:
    """Each point is given in the frame of the camera that its patch is from."""
    from_here = directions_from(pose.translation, points)
    from_anchor = directions_from(points.origins, points)
    likeness = np.sum(from_here * from_anchor, axis=1) / (
        np.linalg.norm(from_here, axis=1) * np.linalg.norm(from_anchor, axis=1)
    )
    local = from_here @ pose.rotation
    # The lens model folds back on itself far outside the picture.
    widest = 1.2 * np.abs(camera.rays(np.array([[0.0, 0.0], [camera.width, camera.height]]))[:, :2]).max(axis=0)
    ahead = np.all(np.abs(local[:, :2]) < widest * local[:, 2:], axis=1)
    rows = np.flatnonzero(ahead & (likeness > np.cos(_WIDEST_VIEW_CHANGE_RAD)))
    rows = rows[np.argsort(-likeness[rows], kind="stable")]
    pixels = camera.project(local[rows])
    rows, pixels = rows[camera.contains(pixels, MARGIN_PX)], pixels[camera.contains(pixels, MARGIN_PX)]
    cells, best = np.unique(cells_of(pixels, grey.shape), return_index=True)
    best = best[~np.isin(cells, cells_of(taken, grey.shape))]
    rows, pixels = rows[best], pixels[best]

    # Each patch is taken to face the camera that first saw it.
    one_pixel_on = (points.axes[rows, :, :2] / (camera.fx, camera.fy)).transpose(0, 2, 1) @ pose.rotation
    warps = (camera.project(local[rows, None] + one_pixel_on) - pixels[:, None]).transpose(0, 2, 1)
    mild = is_mild(warps)
    guesses = Tracks(ids[rows], pixels, warps)[mild]
    found, warps, scores = find_patches(grey, patches[patch_rows[rows][mild]], guesses.pixels, guesses.warps, reach_px)
    near = np.linalg.norm(found - guesses.pixels, axis=1) < reach_px + 1
    return Tracks(guesses.ids, found, warps)[(scores > _GOOD_MATCH) & near & is_mild(warps)]


@dataclass(frozen=True, eq=False)
class Recognition:
    view: View  # The known view that the picture resembles.
    pose: Pose  # Of the picture, in that view's segment.
    tracks: Tracks


class Recogniser:
    """Descriptors are made only when a place must be recognised, so plain tracking pays nothing for them."""

    def __init__(self, world: LandmarkMap, pictures: Pictures) -> None:
        self._world, self._pictures = world, pictures
        self._sift = cv2.SIFT.create()
        self._described = lru_cache(maxsize=128)(self._describe_view)

    def recognise(
        self, picture: Picture, candidates: Sequence[View], is_likely: Callable[[View, Pose], bool] | None = None
    ) -> Recognition | None:
        """A pose that `is_likely` on other grounds needs less proof from the picture."""
        corners = cv2.goodFeaturesToTrack(picture.half, 1200, 0.003, 4, blockSize=5) if candidates else None
        if corners is None or len(corners) < _FEWEST_CONFIRMED:
            return None
        pixels = 2 * corners.reshape(-1, 2).astype(float)
        descriptors = self._describe(picture, pixels)
        for view in candidates:
            pose = self._rough_pose(view, pixels, descriptors)
            if pose and (recognition := self._confirmed(picture.grey, view, pose)):
                return recognition
            if (
                pose
                and is_likely
                and is_likely(view, pose)
                and (recognition := self._bridged(picture.grey, view, pose))
            ):
                return recognition
        return None

    def _rough_pose(self, view: View, pixels: Floats, descriptors: Floats) -> Pose | None:
        ids, known = self._described(view)
        likeness = known @ descriptors.T
        second, best = np.partition(likeness, -2, axis=1)[:, -2:].T
        distinct = (1 - best < 0.72 * (1 - second)) & self._world.measured(ids)
        if distinct.sum() < _FEWEST_DESCRIBED:
            return None
        camera = self._world.camera
        rays = camera.rays(pixels[likeness.argmax(axis=1)[distinct]])[:, :2].copy()
        solved, turn, shift, inliers = cv2.solvePnPRansac(
            self._world.positions(ids[distinct]),
            rays,
            np.eye(3),
            np.zeros(4),
            iterationsCount=300,
            reprojectionError=5 / camera.fx,
            flags=cv2.SOLVEPNP_AP3P,
        )
        if not solved or len(inliers) < _FEWEST_DESCRIBED:
            return None
        agreed = inliers.ravel()
        guess = Pose.from_turn(turn, shift).inverse()
        return self._world.locate(guess, ids[distinct][agreed], pixels[likeness.argmax(axis=1)[distinct][agreed]])[0]

    def _confirmed(self, grey: Image, view: View, pose: Pose) -> Recognition | None:
        """Patches must agree over the whole picture, which a look-alike wall or a repeated pattern does not."""
        tracks = refind(self._world, grey, pose, view.ids, np.empty((0, 2)), reach_px=5)
        if len(tracks) < _FEWEST_CONFIRMED:
            return None
        pose, errors_px = self._world.locate(pose, tracks.ids, tracks.pixels)
        tracks = tracks[errors_px < OUTLIER_PX]
        enough = max(_FEWEST_CONFIRMED, 0.15 * self._world.measured(view.ids).sum())
        return Recognition(view, pose, tracks) if len(tracks) >= enough else None

    def _bridged(self, grey: Image, view: View, pose: Pose) -> Recognition | None:
        """Past the end of the map, first patches are too askew to match. Those found get the view's patches instead."""
        world, source = self._world, self._pictures.load(view.index).grey
        kept = world.measured(view.ids)
        ids, pixels = view.ids[kept], view.pixels[kept]
        cut = [cv2.getRectSubPix(source, (PATCH_SIDE, PATCH_SIDE), pixel) for pixel in pixels.tolist()]
        patches = np.array(cut, np.uint8)
        local = view.pose.inverse().apply(world.positions(ids))
        axes, origins = np.tile(view.pose.rotation, (len(ids), 1, 1)), np.tile(view.pose.translation, (len(ids), 1))
        points = Points(axes, origins, np.column_stack([local[:, :2], np.ones(len(ids))]) / local[:, 2:])
        rows = np.arange(len(ids))
        found = _search(world.camera, grey, pose, rows, points, patches, rows, np.empty((0, 2)), reach_px=5)
        if len(found) < _FEWEST_BRIDGING:
            return None
        pose, errors_px = world.locate(pose, ids[found.ids], found.pixels)
        found = found[errors_px < OUTLIER_PX]
        if len(found) < _FEWEST_BRIDGING:
            return None
        world.landmarks["patch"][ids[found.ids]] = patches[found.ids]
        return Recognition(view, pose, Tracks(ids[found.ids], found.pixels, found.warps))

    def _describe_view(self, view: View) -> tuple[Ints, Floats]:
        return view.ids, self._describe(self._pictures.load(view.index), view.pixels)

    def _describe(self, picture: Picture, pixels: Floats) -> Floats:
        keypoints = [cv2.KeyPoint(x, y, _DESCRIPTOR_SIZE_PX, 0.0) for x, y in (pixels / 2).tolist()]
        if not keypoints:
            return np.empty((0, 128), np.float32)
        _, descriptors = self._sift.compute(picture.half, keypoints)
        return np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-6))
