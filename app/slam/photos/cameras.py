"""The cameras that COLMAP starts from, one for each kind of photo, and the way back to ours."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import pycolmap

from app.capture.photos import Photo
from app.errors import BadInput
from app.formats.mission.camera_file import fit_camera
from app.geometry.camera import Camera

HALF_PIXEL = 0.5  # COLMAP puts the first pixel's centre at (0.5, 0.5), and we at (0, 0).
_USUAL_FOCAL_IN_SIDES = 1.0
_MOST_FOCAL_IN_SIDES = 10.0
_MOST_LENS_TERM = 5.0  # A long lens has a large term for a small bend.
_SAME_ZOOM = 0.02
_PHOTOS_FOR_A_FULL_LENS = 10
_MOST_CENTRE_SHIFT = 0.06  # Of the picture. More means that the views did not hold the centre.


def given_cameras(photos: Sequence[Photo], camera: Camera) -> dict[Photo, Camera]:
    """`camera` for each photo whose shape it fits, which must be some. Of several zooms it takes the nearest."""
    fitted = {}
    for photo in photos:
        with suppress(BadInput):
            fitted[photo] = _fitted(camera, photo)
    if not fitted:
        _fitted(camera, photos[0])  # Raises, and says why.
    off = {photo: abs(math.log(photo.focal_px / fit.fx)) for photo, fit in fitted.items() if photo.focal_px}
    most_off = min(off.values(), default=0.0) + _SAME_ZOOM
    return {photo: fit for photo, fit in fitted.items() if off.get(photo, 0.0) <= most_off}


def colmap_cameras(photos: Sequence[Photo], camera: Camera | None) -> tuple[list[pycolmap.Camera], set[int], list[str]]:
    """The camera of each photo, the ids of those to hold fixed, and warnings."""
    given = given_cameras(photos, camera) if camera else {}
    kinds = [given.get(photo, photo.lens) for photo in photos]
    cameras: dict[Camera | str, pycolmap.Camera] = {}
    for photo, kind in zip(photos, kinds, strict=True):
        if kind not in cameras:
            cameras[kind] = _to_colmap(kind) if isinstance(kind, Camera) else _first_guess(photo)
            cameras[kind].camera_id = len(cameras)
    warnings = []
    if camera and (others := len(photos) - len(given)):
        warnings.append(
            f"The camera file does not fit the shape or zoom of {others} photos. They were self-calibrated."
        )
    return [cameras[kind] for kind in kinds], {cameras[kind].camera_id for kind in given.values()}, warnings


def lens_limits(cameras: Sequence[pycolmap.Camera]) -> tuple[float, float]:
    """Of the focal length over the longer side, and of a term of distortion.

    COLMAP places no photo whose camera is past them, even one that it holds fixed, so they lie beyond all of these.
    """
    focal_in_sides = max(
        max(each.focal_length_x, each.focal_length_y) / max(each.width, each.height) for each in cameras
    )
    term = max(abs(each.params[each.extra_params_idxs()]).max(initial=0.0) for each in cameras)
    return max(_MOST_FOCAL_IN_SIDES, 2 * focal_in_sides), max(_MOST_LENS_TERM, 2 * term)


def with_full_lenses(model: pycolmap.Reconstruction, calibrated: set[int]) -> pycolmap.Reconstruction:
    """Adjusted once more, with the centre and a second term of distortion free for each camera of many photos."""
    uses = Counter(model.image(image_id).camera_id for image_id in model.reg_image_ids())
    free = {camera_id for camera_id, count in uses.items() if count >= _PHOTOS_FOR_A_FULL_LENS} - calibrated
    if not free:
        return model
    refined, config = pycolmap.Reconstruction(model), pycolmap.BundleAdjustmentConfig()
    for camera in map(refined.camera, free):
        camera.model, camera.params = pycolmap.CameraModelId.RADIAL, [*camera.params, 0.0]
    for camera_id in uses.keys() - free:
        config.set_constant_cam_intrinsics(camera_id)
    for image_id in refined.reg_image_ids():
        config.add_image(image_id)
    config.fix_gauge(pycolmap.BundleAdjustmentGauge.TWO_CAMS_FROM_WORLD)
    options = pycolmap.BundleAdjustmentOptions(refine_principal_point=True, print_summary=False)
    options.ceres.solver_options.max_num_iterations, options.ceres.solver_options.function_tolerance = 25, 1e-6
    pycolmap.create_default_bundle_adjuster(options, config, refined).solve()
    refined.update_point_3d_errors()
    return refined if all(_centre_shift(refined.camera(each)) < _MOST_CENTRE_SHIFT for each in free) else model


def from_colmap(camera: pycolmap.Camera) -> Camera:
    return Camera(
        camera.width,
        camera.height,
        camera.focal_length_x,
        camera.focal_length_y,
        camera.principal_point_x - HALF_PIXEL,
        camera.principal_point_y - HALF_PIXEL,
        (*camera.params[camera.extra_params_idxs()].tolist(), *(0.0,) * 5)[:5],
    )


def _fitted(camera: Camera, photo: Photo) -> Camera:
    return fit_camera(camera, photo.width, photo.height, photo.quarter_turns)


def _to_colmap(camera: Camera) -> pycolmap.Camera:
    model, lens = ("FULL_OPENCV", (*camera.dist, 0.0, 0.0, 0.0)) if any(camera.dist) else ("PINHOLE", ())
    params = [camera.fx, camera.fy, camera.cx + HALF_PIXEL, camera.cy + HALF_PIXEL, *lens]
    return pycolmap.Camera(
        model=model, width=camera.width, height=camera.height, params=params, has_prior_focal_length=True
    )


def _first_guess(photo: Photo) -> pycolmap.Camera:
    """With one term of distortion: a second runs wild while only a few photos are placed."""
    focal_px = photo.focal_px or _USUAL_FOCAL_IN_SIDES * max(photo.width, photo.height)
    return pycolmap.Camera(
        model="SIMPLE_RADIAL",
        width=photo.width,
        height=photo.height,
        params=[focal_px, photo.width / 2, photo.height / 2, 0.0],
        has_prior_focal_length=photo.focal_px is not None,
    )


def _centre_shift(camera: pycolmap.Camera) -> float:
    offsets = camera.principal_point_x / camera.width - 0.5, camera.principal_point_y / camera.height - 0.5
    return math.hypot(*offsets)
