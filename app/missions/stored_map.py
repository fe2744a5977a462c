"""A finished mission's map and its pictures, for looking at. The folder may have come from anyone's archive."""

import os
from functools import lru_cache
from pathlib import Path

from app.errors import BadInput, NotFound
from app.formats.mission_folder import MAP_DIR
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
    is_inside = is_named_inside and path.is_file() and path.resolve().is_relative_to(folder.resolve() / MAP_DIR)
    if not (is_inside and path.suffix == ".jpg"):
        raise NotFound(f"Photo {number} is not in the mission's folder. Run the job again to get it back.")
    return path.resolve()


def file_stamp(path: Path) -> tuple[int, int]:
    """Changes when the file does, so it can key a cache."""
    status = path.stat()
    return status.st_mtime_ns, status.st_size


@lru_cache(maxsize=2)
def _load(path: Path, _stamp: tuple[int, int]) -> SparseMap:
    try:
        return SparseMap.load(path.parent)
    except BadInput:
        raise
    except Exception as error:  # NumPy, zipfile and json each have their own for a damaged file.
        raise BadInput(f"{path} is damaged, so there are no photos and no path. Run the job again.") from error
