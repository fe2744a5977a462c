"""A recorded video as upright RGB frames with their true times."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from app.errors import BadInput
from app.geometry.arrays import Floats
from app.messages import Frame

MAX_DURATION_S = 3600.0
_PIXELS_4K = 4096 * 2160  # A larger picture is allowed a shorter time.
_MAX_SIDE_PX = 8192
_WORKING_SIDE_PX = 1920
_USUAL_RATE_HZ = 30.0
_DECODING = {"max_pixels": str(_MAX_SIDE_PX**2)}  # Opening decodes some pictures, whatever size they claim.
# FFmpeg goes by content, not by name: it would follow a playlist called clip.mp4 to other files and hosts.
_LOCAL_RECORDINGS = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,mxf,ogg,h264,hevc,m4v,ivf,yuv4mpegpipe",
}


@dataclass
class Video:
    """Iterate for its frames. Each is named by its index from 0, and a damaged one is left out."""

    path: Path
    width: int  # Of the frames that it gives: upright, with square pixels, at most 1920 on the longer side.
    height: int
    quarter_turns: int  # Counter-clockwise, from the stored picture to the upright one.
    rate_hz: float
    expected_frames: int  # An estimate, for progress.
    damaged: bool = False  # Known once it has been read to the end.

    def __iter__(self) -> Iterator[Frame]:
        width, height = (self.height, self.width) if self.quarter_turns % 2 else (self.width, self.height)
        with _open(self.path) as container:
            stream = _largest_stream(container, self.path)
            index, stamp_s, zero_s = -1, -1 / self.rate_hz, None
            for index, picture in enumerate(_pictures(container, stream)):
                if picture is not None and zero_s is None:
                    zero_s = picture.time
                timed_s = None if picture is None or picture.time is None or zero_s is None else picture.time - zero_s
                # A raw stream has no times, and joined recordings restart theirs.
                stamp_s = timed_s if timed_s is not None and timed_s > stamp_s else stamp_s + 1 / self.rate_hz
                if picture is None or picture.is_corrupt:
                    self.damaged = True
                    continue
                image = picture.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA", threads=1)
                yield Frame(str(index), stamp_s, np.ascontiguousarray(np.rot90(image, self.quarter_turns), np.uint8))
            self.damaged |= index + 1 < 0.9 * stream.frames

    def times_s(self) -> Floats:
        """When each frame was filmed, by index and from the first. It reads the packets and decodes none."""
        with _open(self.path) as container:
            stream = _largest_stream(container, self.path)
            ticks = [packet.pts for packet in _packets(container, stream) if not packet.is_discard]
            stamps_s = np.array(ticks, dtype=float) * float(stream.time_base or 0)
        # A raw stream has no times, and joined recordings restart theirs.
        if np.isnan(stamps_s).any() or np.any(np.diff(stamps_s) < -1.0):
            return np.arange(len(stamps_s)) / self.rate_hz
        return np.sort(stamps_s) - stamps_s.min()


def read_video(path: Path) -> Video:
    """Checks at once that `path` is a video within the limits, with a picture that decodes."""
    with _open(path) as container:
        stream = _largest_stream(container, path)
        # A raw stream's average is FFmpeg's default, whatever its headers say.
        rate_hz = float((stream.duration and stream.average_rate) or stream.guessed_rate or _USUAL_RATE_HZ)
        duration_s = _duration_s(container, stream, rate_hz)
        _check_limits(path, stream, duration_s)
        expected_frames = stream.frames or round(duration_s * rate_hz)
        pixel_aspect = float(stream.sample_aspect_ratio or 1)
    with _open(path) as container:
        first = next(filter(None, _pictures(container, _largest_stream(container, path))), None)
    if first is None:
        raise BadInput(f"No picture in {path} can be decoded. Copy it from the camera again, or convert it to H.264.")
    shrink = min(1.0, _WORKING_SIDE_PX / max(first.width * pixel_aspect, first.height))
    width, height = max(1, round(first.width * pixel_aspect * shrink)), max(1, round(first.height * shrink))
    quarter_turns = round(first.rotation / 90) % 4
    if quarter_turns % 2:
        width, height = height, width
    return Video(path, width, height, quarter_turns, rate_hz, max(expected_frames, 1))


def _open(path: Path) -> InputContainer:
    try:
        with path.open("rb") as file:
            start = file.read(8)
        if not start:
            raise BadInput(f"{path} is empty. Copy it from the camera again.")
        name = f"file:{path.absolute()}"
        return av.open(name, options=_DECODING, container_options=_LOCAL_RECORDINGS, metadata_errors="replace")
    except av.FFmpegError as error:
        if start[4:] == b"ftyp":
            raise BadInput(
                f"{path} is damaged, or was cut off before its index was written. "
                "Copy it again, or let the camera repair it."
            ) from error
        raise BadInput(f"{path} is not a video that meshpilot reads. Give a video or a folder of photos.") from error
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from error


def _largest_stream(container: InputContainer, path: Path) -> VideoStream:
    """Phones and drones add thumbnails and previews."""
    moving = [
        stream
        for stream in container.streams.video
        if stream.codec_context and not stream.disposition & av.stream.Disposition.attached_pic
    ]
    if not moving:
        raise BadInput(f"{path} holds no video that can be decoded. Give a video or a folder of photos.")
    return max(moving, key=lambda stream: stream.width * stream.height)


def _duration_s(container: InputContainer, stream: VideoStream, rate_hz: float) -> float:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if container.duration:
        return container.duration / av.time_base
    return sum(1 for _ in islice(_packets(container, stream), round(1.1 * MAX_DURATION_S * rate_hz))) / rate_hz


def _check_limits(path: Path, stream: VideoStream, duration_s: float) -> None:
    size = f"{stream.width}x{stream.height}"
    if max(stream.width, stream.height) > _MAX_SIDE_PX:
        raise BadInput(f"{path} is {size}, and the limit is {_MAX_SIDE_PX} pixels a side. Scale it down.")
    limit_s = MAX_DURATION_S * _PIXELS_4K / max(_PIXELS_4K, stream.width * stream.height)
    if duration_s > limit_s:
        raise BadInput(
            f"{path} is longer than the limit of {limit_s / 60:.0f} minutes at {size}. "
            "Cut it to the part that shows the target."
        )


def _packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    """As far as the file goes: a recording that was cut off ends in an error."""
    try:
        with closing(container.demux(stream)) as packets:  # type: ignore[type-var]
            yield from (packet for packet in packets if packet.size)
    except av.FFmpegError:
        return


def _pictures(container: InputContainer, stream: VideoStream) -> Iterator[av.VideoFrame | None]:
    """None stands for a picture that did not decode, so that later ones keep their index."""
    stream.thread_type = "SLICE"  # Frame threads lose the flag that marks a damaged picture.
    for packet in _packets(container, stream):
        yield from _decoded(stream, packet)
    last = av.Packet()
    if stream.time_base:  # The pictures still in the decoder take their unit of time from this empty packet.
        last.time_base = stream.time_base
    yield from _decoded(stream, last)


def _decoded(stream: VideoStream, packet: av.Packet) -> list[av.VideoFrame | None]:
    try:
        return list(stream.codec_context.decode(packet))
    except av.FFmpegError:
        return [None]
