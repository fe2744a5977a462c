"""File names that mean the same on Linux, macOS and Windows."""

import re
import unicodedata

_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|\Z)", re.IGNORECASE)
_LONGEST_BYTES, _STEM_BYTES = 255, 120


def is_portable(name: str) -> bool:
    """Whether it names one plain file or folder everywhere. Windows drops a last dot or space, and has devices."""
    fits = 0 < len(name.encode(errors="replace")) <= _LONGEST_BYTES
    return fits and name[-1] not in ". " and not _FORBIDDEN.search(name) and not _DEVICE.match(name)


def download_name(mission_name: str, file: str) -> str:
    """`Old shed` and `record/video.h264` give `Old-shed-record-video.h264`. Letters of any script stay."""
    kept = (char if unicodedata.category(char)[0] in "LMN" else " " for char in mission_name)
    stem = "-".join("".join(kept).split()).encode()[:_STEM_BYTES].decode(errors="ignore").rstrip("-")
    return f"{stem or 'mission'}-{file.replace('/', '-')}"
