"""A finished mission's map and its pictures, for looking at. The folder may have come from anyone's archive."""

import os
import zipfile
from functools import lru_cache
from pathlib import Path

import numpy as np

from app.errors import BadInput, NotFound
from app.formats.mission.folder import MAP_DIR
from app.mapping.sparse_map import MAP_FILE, SparseMap


def stored_map(folder: Path) -> SparseMap | None:
    """In the result's own units. None if the mission has no map."""
    path = folder / MAP_DIR / MAP_FILE
    return _load(path, file_stamp(path)) if path.is_file() else None


def photo_path(folder: Path, number: int) -> Path:
    """The JPEG of a keyframe, by its place in the map. It is always a file inside the map's folder."""
    sparse = stored_map(folder)
    if sparse is None or number >= len(sparse.keyframes):
        raise NotFound(f"This mission has no photo {number}.")
    path = sparse.keyframes[number].image_path
    # By name first, since on Windows even looking at a path such as //host/share reaches out to that host.
    is_named_inside = Path(os.path.normpath(path)).is_relative_to(os.path.normpath(folder / MAP_DIR))
    is_there = is_named_inside and os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name that is too long)
    if not (is_there and path.suffix == ".jpg" and path.resolve().is_relative_to(folder.resolve() / MAP_DIR)):
        raise NotFound(f"Photo {number} is not in the mission's folder. Run the job again to get it back.")
    return path.resolve()


def file_stamp(path: Path) -> tuple[int, int]:
    """Changes when the file does, so it can key a cache."""
    status = path.stat()
    return status.st_mtime_ns, status.st_size


@lru_cache(maxsize=2)
def _load(path: Path, _stamp: tuple[int, int]) -> SparseMap:
    try:
        with zipfile.ZipFile(path) as packed:
            if sum(member.file_size for member in packed.infolist()) > path.stat().st_size:
                raise ValueError("Ours are not compressed, and this one could unpack to any size.")
        return _checked(SparseMap.load(path.parent))
    except BadInput:
        raise
    except Exception as error:  # NumPy, zipfile and json each have their own for a damaged file.
        raise BadInput(f"{path} is damaged, so there are no photos and no path. Run the job again.") from error


def _checked(sparse: SparseMap) -> SparseMap:
    names = [*sparse.frame_poses, *(keyframe.name for keyframe in sparse.keyframes)]
    poses = [*sparse.frame_poses.values(), *(keyframe.mission_from_camera for keyframe in sparse.keyframes)]
    cameras = [keyframe.camera for keyframe in sparse.keyframes]
    lenses = np.array([(each.width, each.height, each.fx, each.fy, each.cx, each.cy, *each.dist) for each in cameras])
    is_finite = (
        np.isfinite([pose.matrix for pose in poses]).all() and np.isfinite(lenses.reshape(len(cameras), 11)).all()
    )
    if not (cameras and is_finite and all(isinstance(name, str) for name in names)):
        raise ValueError("A name, a pose or a camera is not one.")
    return sparse
