"""The cameras that COLMAP starts from, one for each kind of photo, and the way back to ours."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import pycolmap

from app.capture.photos import Photo
from app.errors import BadInput
from app.formats.camera_file import fit_camera
from app.geometry.camera import Camera

HALF_PIXEL = 0.5  # COLMAP puts the first pixel's centre at (0.5, 0.5), and we at (0, 0).
_USUAL_FOCAL_IN_SIDES = 1.0
_PHOTOS_FOR_TWO_LENS_TERMS = 10


def given_cameras(photos: Sequence[Photo], camera: Camera) -> dict[Photo, Camera]:
    """`camera` for each photo whose shape it fits. It must fit some."""
    fitted = {}
    for photo in photos:
        with suppress(BadInput):
            fitted[photo] = _fitted(camera, photo)
    return fitted or {photos[0]: _fitted(camera, photos[0])}  # Raises, and says why.


def colmap_cameras(photos: Sequence[Photo], camera: Camera | None) -> tuple[list[pycolmap.Camera], set[int], list[str]]:
    """The camera of each photo, the ids of those to hold fixed, and warnings."""
    given = given_cameras(photos, camera) if camera else {}
    kinds = [given.get(photo, photo.lens) for photo in photos]
    uses = Counter(kinds)
    cameras: dict[Camera | str, pycolmap.Camera] = {}
    for photo, kind in zip(photos, kinds, strict=True):
        if kind not in cameras:
            cameras[kind] = _to_colmap(kind) if isinstance(kind, Camera) else _first_guess(photo, uses[kind])
            cameras[kind].camera_id = len(cameras)
    warnings = []
    if camera and (others := len(photos) - len(given)):
        warnings.append(f"The camera file does not fit the shape of {others} of the photos. They were self-calibrated.")
    return [cameras[kind] for kind in kinds], {cameras[kind].camera_id for kind in given.values()}, warnings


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


def _first_guess(photo: Photo, photos_of_its_kind: int) -> pycolmap.Camera:
    model, lens = (
        ("RADIAL", [0.0, 0.0]) if photos_of_its_kind >= _PHOTOS_FOR_TWO_LENS_TERMS else ("SIMPLE_RADIAL", [0.0])
    )
    focal_px = photo.focal_px or _USUAL_FOCAL_IN_SIDES * max(photo.width, photo.height)
    return pycolmap.Camera(
        model=model,
        width=photo.width,
        height=photo.height,
        params=[focal_px, photo.width / 2, photo.height / 2, *lens],
        has_prior_focal_length=photo.focal_px is not None,
    )
