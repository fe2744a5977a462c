"""The small text files that lie beside a video."""

from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

from app.errors import BadInput

_MAX_MEGABYTES = 100


def find_beside(video: Path, names: Iterable[str]) -> Path | None:
    """The first of `names` that is in the video's folder, in any letter case."""
    try:
        beside = {_folded(path.name): path for path in sorted(video.parent.iterdir())}
    except OSError:
        return None
    return next((path for name in names if (path := beside.get(_folded(name))) and path.is_file()), None)


def read_sidecar(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_MEGABYTES * 1e6:
            raise BadInput(f"{path} is past the limit of {_MAX_MEGABYTES} MB. Cut it to the time of the video.")
        if not path.is_file():
            raise BadInput(f"{path} is not a file. Give the log itself.")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from error
    if "\0" in text[:100]:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()
