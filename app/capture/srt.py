"""The subtitles in which a DJI drone notes where it was. Each model has its own dialect."""

import re
from pathlib import Path

from app.capture.fixes import Fix, GpsTrack
from app.capture.sidecars import read_sidecar
from app.errors import BadInput

_NUMBER = r"([-+]?\d{1,6}(?:\.\d+)?)"
_WHOLE = rf"{_NUMBER}\s*(ft)?(?=[^\d.])"  # Something must follow, or the file may have been cut inside the number.
_CUE = re.compile(r"(?<!\d)(\d{1,3}):(\d\d):(\d\d)[,.](\d{1,3})\s*-->")
_LATITUDE = re.compile(rf"\blatitude\s*:\s*{_WHOLE}", re.IGNORECASE)
_LONGITUDE = re.compile(rf"\blongt?itude\s*:\s*{_WHOLE}", re.IGNORECASE)
_ALTITUDE = re.compile(rf"\b(?:abs_alt|altitude)\s*:\s*{_WHOLE}", re.IGNORECASE)
_HEIGHT = re.compile(rf"\b(?:rel_alt|barometer|hb|h)(?:\s*:\s*|\s+){_WHOLE}", re.IGNORECASE)
# The third number counts satellites. Where it has a unit instead, it is no use as an altitude, and latitude is first.
_PAIR = re.compile(rf"\b(?:GPS|RTK)\s*\(\s*{_NUMBER}\s*,\s*{_NUMBER}\s*(?:,[^)m]{{0,40}}(m\s*)?)?\)", re.IGNORECASE)
_FOOT_M = 0.3048
_MOST_CUES = 500_000  # An hour at 120 frames a second has fewer.


def read_srt(path: Path) -> GpsTrack:
    """Entries with no fix are left out, so the track may be empty."""
    _, *parts = _CUE.split(read_sidecar(path), _MOST_CUES + 1)
    if not parts:
        raise BadInput(f"{path} holds no subtitles. Copy it from the drone again.")
    if len(parts) > 5 * _MOST_CUES:
        raise BadInput(f"{path} is past the limit of {_MOST_CUES:,} subtitles. Cut it to the time of the video.")
    fixes, labelled = {}, True
    for hours, minutes, seconds, fraction, text in zip(*[iter(parts)] * 5, strict=True):
        heights = _metres(_ALTITUDE, text), _metres(_HEIGHT, text)
        start_s = 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")
        if (longitude := _LONGITUDE.search(text)) and (latitude := _LATITUDE.search(text)):
            fixes[start_s] = Fix(float(longitude[1]), float(latitude[1]), *heights)
        elif pair := _PAIR.search(text):
            fix = Fix(float(pair[1]), float(pair[2]), *heights)
            fixes[start_s], labelled = fix.swapped() if pair[3] else fix, False
    if sum(fix.swapped().is_real for fix in fixes.values()) > 2 * sum(fix.is_real for fix in fixes.values()):
        fixes = {start_s: fix.swapped() for start_s, fix in fixes.items()}
    return GpsTrack({start_s: fix for start_s, fix in sorted(fixes.items()) if fix.is_real}, labelled)


def _metres(pattern: re.Pattern[str], text: str) -> float | None:
    found = pattern.search(text)
    return float(found[1]) * (_FOOT_M if found[2] else 1.0) if found else None
