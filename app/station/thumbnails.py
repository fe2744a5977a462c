"""A mission's small picture, cut from its report, so that the station draws nothing itself."""

import base64
import io
import re
from functools import lru_cache
from pathlib import Path

import PIL.Image

_SIZE_PX = (192, 144)
_MAX_PAGE_BYTES, _MAX_PIXELS = 8_000_000, 4_000_000  # A restored report may be anything.
_FIRST_VIEW = re.compile(rb'<img\b[^>]{0,500}?src="data:image/jpeg;base64,([A-Za-z0-9+/=]+)"')


def thumbnail(report_page: Path) -> bytes | None:
    """A JPEG of the report's first view of the model, if it has one."""
    return _cut(report_page, report_page.stat().st_mtime_ns)


@lru_cache(maxsize=1024)  # Of about 5 kB each.
def _cut(report_page: Path, _changed_ns: int) -> bytes | None:
    with report_page.open("rb") as page:
        found = _FIRST_VIEW.search(page.read(_MAX_PAGE_BYTES))
    if found is None:
        return None
    small = io.BytesIO()
    try:
        with PIL.Image.open(io.BytesIO(base64.b64decode(found[1])), formats=["JPEG"]) as picture:
            if picture.width * picture.height > _MAX_PIXELS:
                return None
            picture.thumbnail(_SIZE_PX)
            picture.save(small, "JPEG", quality=85)
    except (OSError, ValueError, PIL.Image.DecompressionBombError):
        return None
    return small.getvalue()
