"""When each frame of a video was filmed, read from its packets without decoding them."""

from contextlib import suppress

import av
import numpy as np

from app.capture.video import Video
from app.geometry.arrays import Floats


def frame_times_s(video: Video) -> Floats:
    """By frame index, from the first frame."""
    stamps = []
    with av.open(f"file:{video.path.absolute()}", metadata_errors="replace") as container:
        films = [each for each in container.streams.video if not each.disposition & av.stream.Disposition.attached_pic]
        stream = max(films, key=lambda each: each.width * each.height if each.codec_context else 0)
        with suppress(av.FFmpegError):  # A recording that was cut off ends in an error.
            for packet in container.demux(stream):
                if packet.size and not packet.is_discard:
                    stamps.append(np.nan if packet.pts is None else float(packet.pts * packet.time_base))
    times_s = np.sort(stamps)
    # A raw stream has no times, and joined recordings restart theirs.
    if np.isnan(times_s).any() or np.any(np.diff(stamps) < -1.0):
        return np.arange(len(stamps)) / video.rate_hz
    return times_s - times_s[0]
