"""Keyframes and their landmarks as a COLMAP model: `images/`, and binary files in `sparse/0/`."""

import math
import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
import PIL.Image
from PIL.ExifTags import IFD, Base
from scipy.spatial.transform import Rotation

from app.errors import BadInput
from app.geometry.arrays import Floats, Image, Ints
from app.geometry.camera import Camera
from app.messages import Keyframe

_PINHOLE = 1  # COLMAP's number for the model.
_FIRST_PIXEL = 0.5  # Its centre, in COLMAP. Ours is 0.
_UNKNOWN_ERROR = -1.0
_FILM_DIAGONAL_MM = math.hypot(36, 24)
_OBSERVATION = np.dtype([("pixel", "<f8", 2), ("point", "<i8")])


@dataclass(frozen=True, eq=False)
class _Shot:
    """A written picture, and the landmarks that were found in it."""

    keyframe: Keyframe
    name: str
    camera: Camera
    ids: Ints
    positions: Floats
    pixels: Floats
    colours: Image


def write_colmap(folder: Path, keyframes: Sequence[Keyframe], progress: Callable[[float], None]) -> None:
    (folder / "images").mkdir(parents=True)
    (model_dir := folder / "sparse" / "0").mkdir(parents=True)
    shots = []
    for number, keyframe in enumerate(keyframes):
        progress(number / len(keyframes))
        stem = re.sub(r"[^\w-]+", "_", PurePosixPath(keyframe.name).stem, flags=re.ASCII)[:80]
        shots.append(_write_picture(keyframe, folder / "images" / f"{number:05d}-{stem}.jpg"))
    shots = _with_tracks(shots)
    camera_ids = {camera: number for number, camera in enumerate(dict.fromkeys(shot.camera for shot in shots), 1)}
    images = [_image_record(number, shot, camera_ids[shot.camera]) for number, shot in enumerate(shots, 1)]
    _write_records(model_dir / "cameras.bin", [_camera_record(number, camera) for camera, number in camera_ids.items()])
    _write_records(model_dir / "images.bin", images)
    _write_records(model_dir / "points3D.bin", _point_records(shots))


def _with_tracks(shots: Sequence[_Shot]) -> list[_Shot]:
    """Keeps the landmarks that are in two pictures or more, and numbers them from 1."""
    ids, counts = np.unique(np.concatenate([shot.ids for shot in shots]), return_counts=True)
    tracked, kept = ids[counts >= 2], []
    for shot in shots:
        rows = np.isin(shot.ids, tracked)
        own = np.searchsorted(tracked, shot.ids[rows]) + 1
        kept.append(
            _Shot(
                shot.keyframe, shot.name, shot.camera, own, shot.positions[rows], shot.pixels[rows], shot.colours[rows]
            )
        )
    return kept


def _centred_pinhole(filmed: Camera) -> Camera:
    """The largest with no blank border. It is centred, because Gaussian splatting ignores the principal point."""
    across, down = np.linspace(0, filmed.width - 1, 33), np.linspace(0, filmed.height - 1, 33)
    rays = filmed.rays(np.dstack(np.meshgrid(across, down)))
    half_width = min(-rays[:, 0, 0].max(), rays[:, -1, 0].min())
    half_height = min(-rays[0, :, 1].max(), rays[-1, :, 1].min())
    focal_px = math.sqrt(filmed.fx * filmed.fy)
    width, height = (int(2 * half * focal_px + 1e-6) + 1 for half in (half_width, half_height))
    return Camera.centred(width, height, focal_px)


@lru_cache(maxsize=2)
def _undistortion(filmed: Camera) -> tuple[Camera, tuple[np.ndarray, np.ndarray]]:
    camera = _centred_pinhole(filmed)
    size = (camera.width, camera.height)
    maps = cv2.initUndistortRectifyMap(
        filmed.matrix, np.array(filmed.dist), np.eye(3), camera.matrix, size, cv2.CV_32FC1
    )
    return camera, maps


def _write_picture(keyframe: Keyframe, path: Path) -> _Shot:
    try:
        with PIL.Image.open(keyframe.image_path) as stored:
            filmed = np.asarray(stored.convert("RGB"))
    except OSError as error:
        raise BadInput(f"{keyframe.image_path} is missing or damaged. Run the job again into a new folder.") from error
    camera, maps = _undistortion(keyframe.camera)
    picture = np.asarray(cv2.remap(filmed, *maps, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), np.uint8)
    PIL.Image.fromarray(picture).save(path, quality=95, subsampling=0, exif=_exif(camera))

    rows = np.unique(keyframe.landmark_ids, return_index=True)[1]
    rows = rows[keyframe.landmarks_camera[rows, 2] > 0]
    rows = rows[camera.contains(camera.project(keyframe.landmarks_camera[rows]))]
    points = keyframe.landmarks_camera[rows].astype(float)
    pixels = camera.project(points)
    across, down = pixels.round().astype(int).T
    positions = keyframe.mission_from_camera.apply(points)
    return _Shot(keyframe, path.name, camera, keyframe.landmark_ids[rows], positions, pixels, picture[down, across])


def _exif(camera: Camera) -> PIL.Image.Exif:
    """Meshroom reads only the pictures, so they carry the focal length."""
    exif = PIL.Image.Exif()
    exif[Base.Make], exif[Base.Model] = "meshpilot", f"pinhole {camera.fx:.1f} px"
    focal_mm = camera.fx * _FILM_DIAGONAL_MM / math.hypot(camera.width, camera.height)
    exif.get_ifd(IFD.Exif)[Base.FocalLengthIn35mmFilm] = round(focal_mm)
    return exif


def _camera_record(number: int, camera: Camera) -> bytes:
    centre = (camera.cx + _FIRST_PIXEL, camera.cy + _FIRST_PIXEL)
    return struct.pack("<IiQQ4d", number, _PINHOLE, camera.width, camera.height, camera.fx, camera.fy, *centre)


def _image_record(number: int, shot: _Shot, camera_id: int) -> bytes:
    camera_from_mission = shot.keyframe.mission_from_camera.inverse()
    turn = Rotation.from_matrix(camera_from_mission.rotation).as_quat(canonical=True, scalar_first=True)
    observations = np.empty(len(shot.ids), _OBSERVATION)
    observations["pixel"], observations["point"] = shot.pixels + _FIRST_PIXEL, shot.ids
    head = struct.pack("<I7dI", number, *turn, *camera_from_mission.translation, camera_id)
    return head + shot.name.encode() + b"\0" + struct.pack("<Q", len(shot.ids)) + observations.tobytes()


def _point_records(shots: Sequence[_Shot]) -> list[bytes]:
    owners = np.concatenate([shot.ids for shot in shots])
    positions, colours = np.vstack([shot.positions for shot in shots]), np.vstack([shot.colours for shot in shots])
    places = [
        np.column_stack(np.broadcast_arrays(number, np.arange(len(shot.ids)))) for number, shot in enumerate(shots, 1)
    ]
    elements = np.vstack(places).astype("<u4")
    order = np.argsort(owners, kind="stable")
    records = []
    for number, track in enumerate(np.split(order, np.cumsum(np.bincount(owners)[1:]))[:-1], 1):
        colour = colours[track].mean(axis=0).round().astype(int)
        head = struct.pack("<Q3d3BdQ", number, *positions[track[0]], *colour, _UNKNOWN_ERROR, len(track))
        records.append(head + elements[track].tobytes())
    return records


def _write_records(path: Path, records: Sequence[bytes]) -> None:
    path.write_bytes(struct.pack("<Q", len(records)) + b"".join(records))
