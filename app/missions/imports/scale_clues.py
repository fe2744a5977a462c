"""Gathers what can give an import its scale: what the user stated, and what lies in or beside the footage."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from app.capture.fixes import GpsTrack
from app.capture.flight_log import read_flight_log
from app.capture.footage import Footage
from app.capture.photo_gps import read_photo_fixes
from app.capture.sidecars import find_beside
from app.capture.srt import read_srt
from app.capture.video import Video
from app.errors import BadInput
from app.formats.digest import digest
from app.formats.record.flight_record import LOG_FILE, VIDEO_FILE
from app.geometry.arrays import Floats
from app.slam.placing.clues import CameraDistance, Clues, ModelDistance

_SHARED_LOG = "telemetry.csv"
_TRIMMED_S = 2.0


@dataclass(frozen=True)
class ScaleOptions:
    telemetry: Path | None = None  # A CSV, a DJI .SRT or a flight record.
    marker_size_m: float | None = None
    distance: ModelDistance | CameraDistance | None = None


def gather_clues(footage: Footage, options: ScaleOptions) -> Clues:
    """Raises BadInput for a stated clue that cannot be used. One that was only found gives a warning."""
    if options.telemetry and options.marker_size_m:
        raise BadInput("--telemetry and --marker-size would each set the scale. Give one of them.")
    clues = Clues(marker_size_m=options.marker_size_m, distance=_named_as_placed(options.distance, footage))
    if not isinstance(footage, Video):
        if options.telemetry:
            raise BadInput("--telemetry goes with a video, and this is a folder of photos. Leave it out.")
        return replace(clues, photo_fixes=read_photo_fixes(footage.photos))
    found = [path for path in _sidecars(footage.path) if not _same_kind(path, options.telemetry)]
    if found or options.telemetry:
        clues = replace(clues, frame_times_s=footage.times_s())
    for path in found:
        try:
            clues = _with_found_file(clues, path, footage.path)
        except BadInput as reason:
            clues = replace(clues, warnings=(*clues.warnings, f"A file beside the video was not used. {reason}"))
    if options.telemetry:
        clues = replace(_with_file(clues, options.telemetry), stated="track" if _is_srt(options.telemetry) else "log")
    return clues


def _sidecars(video: Path) -> list[Path]:
    logs = [f"{video.stem}.csv", f"{video.name}.csv", _SHARED_LOG, *[LOG_FILE] * (video.name == VIDEO_FILE)]
    return [path for names in ([f"{video.stem}.srt", f"{video.name}.srt"], logs) if (path := find_beside(video, names))]


def _is_srt(path: Path) -> bool:
    return path.suffix.lower() == ".srt"


def _same_kind(found: Path, stated: Path | None) -> bool:
    return stated is not None and _is_srt(found) == _is_srt(stated)


def _with_found_file(clues: Clues, path: Path, video: Path) -> Clues:
    """Heights alone can fit another flight's video by chance, so such a log must be plainly this one's."""
    clues = _with_file(clues, path)
    has_only_heights = clues.log and not (clues.log.shares_clock or np.isfinite(clues.log.yaw_rad).any())
    if has_only_heights and path.name.casefold() == _SHARED_LOG and not _is_only_video(video):
        raise BadInput(f"{path} may belong to another video there. If it is this one's, give it as --telemetry.")
    return clues


def _is_only_video(video: Path) -> bool:
    alike = [each for each in video.parent.iterdir() if each.suffix.lower() == video.suffix.lower()]
    return sum(not each.name.startswith(".") for each in alike) <= 1


def _trim_warnings(track: GpsTrack, frame_times_s: Floats, path: Path) -> list[str]:
    """On an orbit or a straight pass, a track that is out of step fits as well as the true one."""
    if (longer_s := max(track.fixes) - frame_times_s.max(initial=0.0)) <= _TRIMMED_S:
        return []
    return [
        f"{path.name} runs {longer_s:.0f} s longer than the video. If the video's start was cut off, "
        "the model's place and north are wrong, and its scale may be: use the uncut video."
    ]


def _with_file(clues: Clues, path: Path) -> Clues:
    if not _is_srt(path):
        clues = replace(clues, log=read_flight_log(path, clues.frame_times_s))
    elif (track := read_srt(path)).fixes:
        clues = replace(
            clues, track=track, warnings=(*clues.warnings, *_trim_warnings(track, clues.frame_times_s, path))
        )
    else:
        raise BadInput(f"{path} holds no GPS positions. Give a marker or a known distance for the scale.")
    return replace(clues, digests=(*clues.digests, digest(path / LOG_FILE if path.is_dir() else path)))


def _named_as_placed(
    distance: ModelDistance | CameraDistance | None, footage: Footage
) -> ModelDistance | CameraDistance | None:
    if not isinstance(distance, CameraDistance):
        return distance
    first, second = (_picture_name(typed, footage) for typed in (distance.first, distance.second))
    if first == second:
        raise BadInput(f"--camera-distance names {first} twice. Name two pictures taken far apart.")
    return replace(distance, first=first, second=second)


def _picture_name(typed: str, footage: Footage) -> str:
    """A photo may be typed in any letter case, with its folder or without its suffix."""
    if isinstance(footage, Video):
        if not (typed.isdecimal() and len(typed) < 10 and int(typed) < 1.1 * footage.expected_frames):
            raise BadInput(f"The video has no frame {typed}. Give an index from 0 to {footage.expected_frames - 1}.")
        return str(int(typed))
    ending = f"/{Path(typed).as_posix().lstrip('/').casefold()}"
    names = [photo.name for photo in footage.photos if photo.name == typed] or [
        photo.name
        for photo in footage.photos
        if any(f"/{path.as_posix()}".casefold().endswith(ending) for path in (photo.path, photo.path.with_suffix("")))
    ]
    if len(names) != 1:
        example = names[0] if names else footage.photos[0].name
        raise BadInput(f"{'More than one' if names else 'No'} photo is named {typed}. Name one like {example}.")
    return names[0]
