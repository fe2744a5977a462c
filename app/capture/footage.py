"""What a user gives to be reconstructed: a video file or a folder of photos."""

import hashlib
from pathlib import Path

from app.capture.photos import PHOTO_SUFFIXES, PhotoSet, read_photos
from app.capture.video import Video, read_video
from app.errors import BadInput
from app.formats.photo_pixels import UNSUPPORTED_SUFFIXES

Footage = Video | PhotoSet
_SAMPLE_BYTES = 1 << 16


def read_footage(path: Path) -> Footage:
    """Raises BadInput at once for what cannot make a job."""
    try:
        if path.is_dir():
            return read_photos(path)
        if not path.exists():
            raise BadInput(f"{path} does not exist. Give a video or a folder of photos.")
        if not path.is_file():
            raise BadInput(f"{path} is a device or a pipe. Give a video or a folder of photos.")
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from error
    if path.suffix.lower() in (*PHOTO_SUFFIXES, *UNSUPPORTED_SUFFIXES):
        raise BadInput(f"{path} is a single photo, which shows no depth. Give the folder that holds the whole set.")
    return read_video(path)


def fingerprint(footage: Footage) -> str:
    """Tells one footage from another, wherever it lies, without reading gigabytes."""
    files = {"": footage.path} if isinstance(footage, Video) else {photo.name: photo.path for photo in footage.photos}
    digest = hashlib.sha256()
    for name, path in files.items():
        size = path.stat().st_size
        digest.update(f"{name}\n{size}\n".encode())
        with path.open("rb") as file:
            for start in (0, size // 2):
                file.seek(start)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()
