"""Finds where photos were taken from, with COLMAP's incremental mapper."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from statistics import mode
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np
import PIL.Image
import pycolmap
from threadpoolctl import threadpool_limits

from app.capture.photos import MIN_PHOTOS, Photo, PhotoSet, UnusablePhoto
from app.errors import MeshpilotError
from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.sparse_map import SparseMap
from app.messages import JobProgress, Keyframe
from app.slam.photos.cameras import HALF_PIXEL, colmap_cameras, from_colmap, lens_limits, with_full_lenses
from app.slam.photos.matching import Features, choose_pairs, detect_features, match_features

Progress = Callable[[JobProgress], None]
Placed = tuple[tuple[Keyframe, ...], float]  # With the mean reprojection error in pixels.
Item = TypeVar("Item")
Result = TypeVar("Result")

_SEED = 0
_NEVER = 10**9
_MAX_THREADS = 4  # Each needs half a gigabyte to find features.
_MIN_MATCHES = 15
_MIN_PLACED_SHARE, _ENOUGH_PLACED_SHARE = 0.1, 0.8
_ONE_WAY_DEG = 8.0
_MIN_PARALLAX_DEG = 2.0
_MIN_USUAL_PARALLAX_DEG = 4.0
_MAX_LANDMARK_ERROR_PX = 2.0
_MIN_LANDMARKS = 50
_MEND = "Move round the target between photos, and let each overlap the last by two thirds."


@dataclass(frozen=True, eq=False)
class _View:
    photo: Photo
    image_path: Path
    features: Features


def place_photos(photo_set: PhotoSet, map_dir: Path, camera: Camera | None, progress: Progress) -> SparseMap:
    """Writes upright copies of the photos in `map_dir`. The map has COLMAP's arbitrary axes and size."""
    pycolmap.logging.minloglevel = int(pycolmap.logging.FATAL)
    pycolmap.set_random_seed(_SEED)
    views, broken = _read_views(photo_set.photos, map_dir, progress)
    cameras, calibrated, notes = colmap_cameras([view.photo for view in views], camera)
    keyframes, error_px = _place(views, cameras, calibrated, progress)
    for unused in {view.image_path for view in views} - {keyframe.image_path for keyframe in keyframes}:
        unused.unlink()
    poses = {keyframe.name: keyframe.mission_from_camera for keyframe in keyframes}
    notes += [f"Skipped {name}: {reason}." for name, reason in (photo_set.skipped | broken).items()]
    if unplaced := [view.photo.name for view in views if view.photo.name not in poses]:
        notes.append(f"These photos could not be joined to the others: {', '.join(unplaced)}.")
    return SparseMap(keyframes, poses, len(views), None, error_px, tuple(notes))


def _place(views: list[_View], cameras: list[pycolmap.Camera], calibrated: set[int], progress: Progress) -> Placed:
    """By features, and where those leave many photos out, by edges. Edges are less exact, so must do clearly better."""
    failure = None
    try:
        placed = _by_features(views, cameras, calibrated, progress)
    except MeshpilotError as error:
        placed, failure = ((), 0.0), error
    if len(placed[0]) < _ENOUGH_PLACED_SHARE * len(views):
        second = _by_edges(views, cameras, calibrated, progress)
        placed = second if len(placed[0]) < _ENOUGH_PLACED_SHARE * len(second[0]) else placed
    if failure and not placed[0]:
        raise failure
    return placed


def _by_features(
    views: list[_View], cameras: list[pycolmap.Camera], calibrated: set[int], progress: Progress
) -> Placed:
    free = [camera for camera in cameras if camera.camera_id not in calibrated]
    with TemporaryDirectory(prefix="meshpilot-") as scratch:
        database_path = Path(scratch, "matches.db")
        with pycolmap.Database.open(database_path) as database:
            _store_views(database, views, cameras)
            _store_matches(database, views, cameras, progress)
        model = _largest_model(database_path, cameras, calibrated, progress, refine_focal=True)
        if not _looks_one_way(model):
            model = with_full_lenses(model, calibrated)
        elif free and all(camera.has_prior_focal_length for camera in free):
            model = _largest_model(database_path, cameras, calibrated, progress, refine_focal=False)
    return _keyframes(model, views), model.compute_mean_reprojection_error()


def _by_edges(views: list[_View], cameras: list[pycolmap.Camera], calibrated: set[int], progress: Progress) -> Placed:
    """Only the photos of the commonest camera, since each must look much like the last."""
    from app.slam.plain.placing import place_by_edges  # Late, since Numba takes a second to load.

    usual = mode(camera.camera_id for camera in cameras)
    chosen = [index for index, camera in enumerate(cameras) if camera.camera_id == usual]
    pictures = {views[index].photo.name: views[index].image_path for index in chosen}
    return place_by_edges(pictures, from_colmap(cameras[chosen[0]]), progress, calibrated=usual in calibrated)


def _in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
) -> Iterator[Result]:
    pool = ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1))
    try:
        with threadpool_limits(1, "blas"):
            for done, result in enumerate(pool.map(work, items), start=1):
                progress(JobProgress(stage, done / len(items)))
                yield result
    finally:
        pool.shutdown(cancel_futures=True)


def _read_views(photos: Sequence[Photo], map_dir: Path, progress: Progress) -> tuple[list[_View], dict[str, str]]:
    def read(index: int) -> _View | str:
        try:
            image = photos[index].load()
        except UnusablePhoto as reason:
            return str(reason)
        # Written from bare pixels, so the copy holds no GPS position or serial number.
        image_path = map_dir / f"photo-{index:04d}.jpg"
        PIL.Image.fromarray(image).save(image_path, quality=95, subsampling=0)
        return _View(photos[index], image_path, detect_features(image))

    results = list(_in_threads(read, range(len(photos)), "Reading photos", progress))
    broken = {photo.name: result for photo, result in zip(photos, results, strict=True) if isinstance(result, str)}
    return [result for result in results if isinstance(result, _View)], broken


def _store_views(database: pycolmap.Database, views: list[_View], cameras: list[pycolmap.Camera]) -> None:
    """A view's id in COLMAP is its index plus one."""
    for image_id, (view, camera) in enumerate(zip(views, cameras, strict=True), start=1):
        if not database.exists_camera(camera.camera_id):
            database.write_camera(camera, use_camera_id=True)
        image = pycolmap.Image(name=view.image_path.name, camera_id=camera.camera_id, image_id=image_id)
        database.write_image(image, use_image_id=True)
        database.write_keypoints(image_id, (view.features.pixels + HALF_PIXEL).astype(np.float32))


def _store_matches(
    database: pycolmap.Database, views: list[_View], cameras: list[pycolmap.Camera], progress: Progress
) -> None:
    # What stands still in the picture is a date stamp, a propeller guard or the room behind a turntable.
    options = pycolmap.TwoViewGeometryOptions(filter_stationary_matches=True, ransac={"random_seed": _SEED})

    def verify(pair: tuple[int, int]) -> pycolmap.TwoViewGeometry:
        first, second = (views[index].features for index in pair)
        return pycolmap.estimate_two_view_geometry(
            cameras[pair[0]],
            first.pixels + HALF_PIXEL,
            cameras[pair[1]],
            second.pixels + HALF_PIXEL,
            match_features(first, second),
            options,
        )

    pairs = choose_pairs([view.features for view in views])
    for (first, second), geometry in zip(pairs, _in_threads(verify, pairs, "Matching photos", progress), strict=True):
        if len(geometry.inlier_matches) >= _MIN_MATCHES:
            database.write_two_view_geometry(first + 1, second + 1, geometry)


def _largest_model(
    database_path: Path, cameras: list[pycolmap.Camera], calibrated: set[int], progress: Progress, *, refine_focal: bool
) -> pycolmap.Reconstruction:
    photos, (most_focal_in_sides, most_term) = len(cameras), lens_limits(cameras)
    options = pycolmap.IncrementalPipelineOptions(
        random_seed=_SEED,
        extract_colors=False,
        constant_cameras=calibrated,
        ba_refine_focal_length=refine_focal,
        max_focal_length_ratio=most_focal_in_sides,
        max_extra_param=most_term,
        min_model_size=MIN_PHOTOS,
        max_num_models=5,
        ba_global_frames_ratio=1.4,
        ba_global_points_ratio=1.4,
        ba_global_frames_freq=_NEVER,  # Adjusting everything at a fixed interval would take quadratic time.
        ba_global_points_freq=_NEVER,
        ba_global_max_refinements=2,
        ba_global_function_tolerance=1e-6,
        ba_local_max_refinements=1,
        ba_local_function_tolerance=1e-4,
    )
    placed = count(3)  # The first pair is not announced.
    models = pycolmap.incremental_mapping(
        database_path,
        database_path.parent,
        database_path.parent,
        options,
        next_image_callback=lambda: progress(JobProgress("Placing photos", min(1.0, next(placed) / photos))),
    )
    model = max(models.values(), key=lambda each: each.num_reg_images(), default=None)
    if model is None:
        raise MeshpilotError(f"The photos show no parallax, or too little in common. {_MEND}")
    if model.num_reg_images() < max(MIN_PHOTOS, _MIN_PLACED_SHARE * photos):
        raise MeshpilotError(f"Only {model.num_reg_images()} of the {photos} photos fit together. {_MEND}")
    return model


def _looks_one_way(model: pycolmap.Reconstruction) -> bool:
    """Such photos, as of a survey, cannot tell focal length from depth. EXIF then knows better."""
    axes = np.array([model.image(image_id).viewing_direction() for image_id in model.reg_image_ids()])
    return bool(np.linalg.norm(axes.mean(axis=0)) > np.cos(np.radians(_ONE_WAY_DEG)))


def _keyframes(model: pycolmap.Reconstruction, views: list[_View]) -> tuple[Keyframe, ...]:
    images = [model.image(image_id) for image_id in sorted(model.reg_image_ids())]
    landmarks = _well_measured(model, {image.image_id: image.projection_center() for image in images})
    keyframes: list[Keyframe] = []
    for image in images:
        view = views[image.image_id - 1]
        camera_from_mission = Pose.from_matrix(image.cam_from_world().matrix())
        ids = sorted({point.point3D_id for point in image.get_observation_points2D()} & landmarks.keys())
        keyframes.append(
            Keyframe(
                len(keyframes),
                view.photo.name,
                view.image_path,
                from_colmap(model.camera(image.camera_id)),
                camera_from_mission.inverse(),
                np.array(ids, dtype=np.int64),
                camera_from_mission.apply(np.array([landmarks[each] for each in ids]).reshape(-1, 3)),
            )
        )
    return tuple(keyframes)


def _well_measured(model: pycolmap.Reconstruction, centres: dict[int, Floats]) -> dict[int, Floats]:
    landmarks, parallaxes_deg = {}, []
    for landmark_id, point in model.points3D.items():
        rays = point.xyz - np.array([centres[element.image_id] for element in point.track.elements])
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        outermost = rays[(rays @ rays[0]).argmin()]
        parallaxes_deg.append(np.degrees(np.arccos((rays @ outermost).min().clip(-1, 1))))
        if point.error <= _MAX_LANDMARK_ERROR_PX and parallaxes_deg[-1] >= _MIN_PARALLAX_DEG:
            landmarks[landmark_id] = point.xyz.copy()
    # COLMAP bends a free lens until a pan seems to have a little parallax.
    if len(landmarks) < _MIN_LANDMARKS or np.median(parallaxes_deg) < _MIN_USUAL_PARALLAX_DEG:
        raise MeshpilotError(f"The photos show no parallax, so depth cannot be measured. {_MEND}")
    return landmarks
