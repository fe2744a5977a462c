"""A camera's stream, by RTSP, RTP or MPEG-TS, as whole H.264 pictures. It runs on a thread, and keeps reconnecting."""

import io
import socket
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import av

from app.drones.h264 import holds_headers
from app.drones.mavlink.address import VideoSource
from app.drones.mavlink.transport.ports import WAKE_S
from app.drones.mavlink.transport.rtp import Depacketiser, read_rtp
from app.drones.network import resolve, why_not_open
from app.errors import MeshpilotError

_OPEN_S, _STALL_S, _REOPEN_S = 5.0, 3.0, 0.5
_RECEIVE_BUFFER_BYTES = 2**21
_TS_SYNC, _TS_BYTES = b"\x47", 188
_OPTIONS = {
    "protocol_whitelist": "udp,rtp,tcp,tls",  # A server's answer cannot make FFmpeg open a file.
    "fflags": "nobuffer",  # What was read while probing is old.
    "analyzeduration": "200000",
    "fpsprobesize": "0",
    "max_delay": "100000",
}


class VideoReader:
    def __init__(
        self, source: VideoSource, on_picture: Callable[[bytes], None], on_fault: Callable[[str], None]
    ) -> None:
        self._source, self._on_picture, self._on_fault = source, on_picture, on_fault
        self._closing = threading.Event()
        self._reader = threading.Thread(target=self._keep_reading, name="video", daemon=True)
        self._reader.start()

    def close(self) -> None:
        """A UDP port is free on return. A server that is silent is not waited for."""
        self._closing.set()
        self._reader.join(_OPEN_S if self._source.transport == "udp" else _REOPEN_S)

    def _keep_reading(self) -> None:
        while True:
            try:
                self._read()
            except MeshpilotError as error:
                self._on_fault(str(error))
            except (av.FFmpegError, OSError) as error:
                cause = "it is silent" if isinstance(error, av.ExitError) else error.strerror  # Never the password.
                self._on_fault(f"No video comes from {self._source} ({cause}). Check the camera and its address.")
            if self._closing.wait(_REOPEN_S):
                return

    def _read(self) -> None:
        source = self._source
        if source.transport == "rtsp":
            return self._demux(source.url, "rtsp", rtsp_flags="prefer_tcp", allowed_media_types="video")
        if source.transport == "tcp":
            return self._demux(f"tcp://{resolve(source.host)}:{source.port}", "mpegts")
        with socket.socket(type=socket.SOCK_DGRAM) as listener:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
            listener.settimeout(WAKE_S)
            try:
                listener.bind((resolve(source.host), source.port))
            except OSError as error:
                cause = why_not_open("UDP", source.port, error)
                raise MeshpilotError(f"{cause}. Close any other program that shows the video.") from error
            self._unwrap(self._datagrams(listener))

    def _datagrams(self, listener: socket.socket) -> Iterator[bytes]:
        """It ends at a stall, since a camera that starts again may start another stream."""
        heard_s: float | None = None
        while not self._closing.is_set() and (heard_s is None or time.monotonic() - heard_s < _STALL_S):
            try:
                data, heard_s = listener.recv(2**16), time.monotonic()
            except TimeoutError:
                continue
            yield data

    def _unwrap(self, datagrams: Iterator[bytes]) -> None:
        """People write udp:// for RTP and for MPEG-TS alike."""
        depacketiser = Depacketiser()
        for data in datagrams:
            if data.startswith(_TS_SYNC) and len(data) % _TS_BYTES == 0:
                return self._demux(_Joined(datagrams), "mpegts")
            if (packet := read_rtp(data)) is None:
                continue
            if packet.is_mpeg_ts:
                return self._demux(_Joined(each.payload for each in map(read_rtp, datagrams) if each), "mpegts")
            if not packet.is_h264:
                self._on_fault(_wrong_codec("most likely H.265"))
            for picture in depacketiser.add(packet):
                self._on_picture(picture)

    def _demux(self, what: "str | _Joined", wrapping: str, **options: str) -> None:
        with av.open(
            what,
            "r",
            format=wrapping,
            container_options=_OPTIONS | options,
            timeout=(_OPEN_S, _STALL_S),
            metadata_errors="replace",  # A camera's name for its stream need not be UTF-8.
        ) as container:
            if not container.streams.video:
                raise MeshpilotError(f"The stream at {self._source} has no video. Check the camera and its address.")
            stream = container.streams.video[0]
            if (codec := stream.codec_context) is None or codec.name != "h264":
                raise MeshpilotError(_wrong_codec(codec.name.upper().replace("HEVC", "H.265") if codec else "unknown"))
            headers = codec.extradata or b""  # RTSP may give them only once, at the start.
            for packet in container.demux(stream):
                if self._closing.is_set():
                    return
                if data := bytes(packet):
                    self._on_picture(headers + data if packet.is_keyframe and not holds_headers(data) else data)


class _Joined(io.RawIOBase):
    """Datagrams as a file that cannot seek."""

    def __init__(self, datagrams: Iterator[bytes]) -> None:
        self._datagrams, self._rest = filter(None, datagrams), b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._rest or next(self._datagrams, b"")
        count = min(len(data), len(buffer))
        buffer[:count], self._rest = data[:count], data[count:]
        return count


def _wrong_codec(name: str) -> str:
    return f"The video is {name}, and a flight needs H.264. Set the camera's stream to H.264."
