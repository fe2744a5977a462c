"""H.264 as a Tello sends it: Main profile, one slice a picture, no B-frames, a key picture every two seconds."""

import math
from fractions import Fraction

import av
from av.video.frame import PictureType

from app.geometry.arrays import Image
from app.sim.shot import KEY_INTERVAL_S
from app.sim.unit import Unit

_START_CODE = b"\x00\x00\x01"
_SEI = 6
_X264 = "cabac=1:deblock=0,0:level=4.0:keyint=infinite:scenecut=0:vbv-maxrate={}:vbv-bufsize={}:ipratio=2.0"


def configure(codec: av.VideoCodecContext, unit: Unit, fps: float) -> None:
    kbps = unit.kbps_at(fps)
    codec.width, codec.height, codec.pix_fmt = unit.camera.width, unit.camera.height, "yuv420p"
    codec.bit_rate, x264 = 1000 * kbps, _X264.format(4 * kbps // 3, 2 * kbps // 3)
    codec.thread_count = 1
    codec.options = {"preset": "ultrafast", "tune": "zerolatency", "forced-idr": "1", "x264-params": x264}


class KeyClock:
    """Numbers the frames, and marks key pictures by their time, so that dropped frames do not space them out."""

    def __init__(self) -> None:
        self._count, self._key_s = 0, -math.inf

    def frame(self, i420: Image, time_s: float) -> av.VideoFrame:
        frame = av.VideoFrame.from_numpy_buffer(i420, format="yuv420p")
        frame.pts, self._count = self._count, self._count + 1
        if time_s - self._key_s >= KEY_INTERVAL_S - 1e-6:
            frame.pict_type, self._key_s = PictureType.I, time_s
        return frame


class Encoder:
    def __init__(self, unit: Unit, fps: float) -> None:
        self._codec = av.CodecContext.create("libx264", "w")
        assert isinstance(self._codec, av.VideoCodecContext)
        self._codec.framerate = Fraction(fps).limit_denominator(1001)
        self._codec.time_base = 1 / self._codec.framerate
        configure(self._codec, unit, fps)
        self._clock = KeyClock()

    def encode(self, i420: Image, time_s: float) -> list[bytes]:
        """The picture's NAL units, each with a long start code: SPS, PPS and slice, or the slice alone."""
        data = b"".join(map(bytes, self._codec.encode(self._clock.frame(i420, time_s))))
        units = (unit.rstrip(b"\x00") for unit in data.split(_START_CODE)[1:])
        return [b"\x00" + _START_CODE + unit for unit in units if unit[0] & 0x1F != _SEI]
