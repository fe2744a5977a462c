"""A camera's stream, by RTSP, RTP or MPEG-TS, as whole H.264 pictures. It runs on a thread, and keeps reconnecting."""

import io
import socket
import threading
from collections.abc import Callable

import av
from av.container import InputContainer

from app.drones.h264 import holds_headers
from app.drones.mavlink.address import VideoSource
from app.drones.mavlink.ports import WAKE_S
from app.drones.network import resolve, why_not_open
from app.errors import MeshpilotError

_OPEN_S, _STALL_S, _REOPEN_S = 5.0, 3.0, 0.5
_OPTIONS = {
    "protocol_whitelist": "udp,rtp,tcp,tls",  # A server's answer cannot make FFmpeg open a file.
    "fflags": "nobuffer",  # What was read while probing is old.
    "analyzeduration": "200000",
    "fpsprobesize": "0",
    "max_delay": "100000",
    "buffer_size": str(2**21),
}
_RTP_HEADER_BYTES, _RTP_OF_MPEG_TS = 12, 33
_H264_IN_RTP = {1, 5, 6, 7, 8, 9, 12, 24, 28}  # The unit types that a payload starts with.
_RTCP = range(200, 205)


class VideoReader:
    def __init__(
        self, source: VideoSource, on_picture: Callable[[bytes], None], on_fault: Callable[[str], None]
    ) -> None:
        self._source, self._on_picture, self._on_fault = source, on_picture, on_fault
        self._closing = threading.Event()
        self._reader = threading.Thread(target=self._keep_reading, name="video", daemon=True)
        self._reader.start()

    def close(self) -> None:
        self._closing.set()
        self._reader.join(_STALL_S)

    def _keep_reading(self) -> None:
        while True:
            try:
                if container := self._open():
                    with container:
                        self._read(container)
            except MeshpilotError as error:
                self._on_fault(str(error))
            except (av.FFmpegError, OSError) as error:
                cause = "it is silent" if isinstance(error, av.ExitError) else error.strerror  # Never the password.
                self._on_fault(f"No video comes from {self._source} ({cause}). Check the camera and its address.")
            if self._closing.wait(_REOPEN_S):
                return

    def _open(self) -> InputContainer | None:
        source = self._source
        if source.transport == "rtsp":
            return _opened(source.url, "rtsp", rtsp_flags="prefer_tcp", allowed_media_types="video")
        host = resolve(source.host)
        if source.transport == "tcp":
            return _opened(f"tcp://{host}:{source.port}", "mpegts")
        if not (first := self._first_datagram(host)):
            return None
        if first[0] >> 6 != 2:  # Not RTP.
            wrapping = "mpegts" if first[0] == 0x47 and len(first) % 188 == 0 else "h264"
            return _opened(f"udp://{host}:{source.port}", wrapping, localaddr=host, overrun_nonfatal="1")
        return _opened(io.BytesIO(_description(first, host, source.port).encode()), "sdp", localaddr=host)

    def _first_datagram(self, host: str) -> bytes | None:
        """FFmpeg must be told how a stream is wrapped. Raw H.264 shows that only where a picture starts."""
        with socket.socket(type=socket.SOCK_DGRAM) as listener:
            try:
                listener.bind((host, self._source.port))
            except OSError as error:
                cause = why_not_open("UDP", self._source.port, error)
                raise MeshpilotError(f"{cause}. Close any other program that shows the video.") from error
            listener.settimeout(WAKE_S)
            sources: set[bytes] = set()
            while not self._closing.is_set():
                try:
                    data = listener.recv(2**16)
                except TimeoutError:
                    continue
                is_rtp = len(data) > _RTP_HEADER_BYTES + 2 and data[0] >> 6 == 2 and data[1] not in _RTCP
                if data.startswith((b"\0\0\1", b"\0\0\0\1")) or (data[:1] == b"\x47" and len(data) % 188 == 0):
                    return data
                if is_rtp and data[8:12] in sources:  # Chance does not give the same source twice.
                    return data
                sources = {data[8:12]} if is_rtp else set()
        return None

    def _read(self, container: InputContainer) -> None:
        if not container.streams.video:
            raise MeshpilotError(f"The stream at {self._source} has no video. Check the camera and its address.")
        stream = container.streams.video[0]
        codec = stream.codec_context
        if codec is None or codec.name != "h264":
            raise _wrong_codec(codec.name.upper().replace("HEVC", "H.265") if codec else "of an unknown kind")
        headers = codec.extradata or b""  # RTSP may give them only once, at the start.
        for packet in container.demux(stream):
            if self._closing.is_set():
                return
            if data := bytes(packet):
                self._on_picture(headers + data if packet.is_keyframe and not holds_headers(data) else data)


def _opened(what: str | io.BytesIO, wrapping: str, **options: str) -> InputContainer:
    return av.open(what, "r", format=wrapping, container_options=_OPTIONS | options, timeout=(_OPEN_S, _STALL_S))


def _description(rtp: bytes, host: str, port: int) -> str:
    """The SDP for the stream that this packet is of."""
    kind, start = rtp[1] & 0x7F, _RTP_HEADER_BYTES + 4 * (rtp[0] & 0x0F)
    if rtp[0] & 0x10:  # It has an extension.
        start += 4 + 4 * int.from_bytes(rtp[start + 2 : start + 4])
    if kind != _RTP_OF_MPEG_TS and int.from_bytes(rtp[start : start + 1]) & 0x1F not in _H264_IN_RTP:
        raise _wrong_codec("most likely H.265")
    name = "MP2T" if kind == _RTP_OF_MPEG_TS else "H264"
    return f"v=0\nc=IN IP4 {host}\nm=video {port} RTP/AVP {kind}\na=rtpmap:{kind} {name}/90000\n"


def _wrong_codec(name: str) -> MeshpilotError:
    return MeshpilotError(f"The video is {name}, and a flight needs H.264. Set the camera's stream to H.264.")
