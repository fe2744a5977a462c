"""The least of RTSP (RFC 2326) that a player needs: one live H.264 track, over UDP or in the connection itself."""

import re
import socket
import struct
import threading
from contextlib import suppress
from email.message import Message
from http.client import HTTPException, parse_headers
from queue import SimpleQueue
from socketserver import StreamRequestHandler, ThreadingTCPServer

from app.sim.links.outlets import HOST
from app.sim.mavlink.rtp import CLOCK_HZ, PAYLOAD_TYPE

_DESCRIPTION = (
    f"v=0\r\no=- 0 0 IN IP4 {HOST}\r\ns=camera\r\nc=IN IP4 {HOST}\r\nt=0 0\r\nm=video 0 RTP/AVP {PAYLOAD_TYPE}\r\n"
    f"a=rtpmap:{PAYLOAD_TYPE} H264/{CLOCK_HZ}\r\na=fmtp:{PAYLOAD_TYPE} packetization-mode=1\r\na=control:track1\r\n"
)
_METHODS = "OPTIONS", "DESCRIBE", "SETUP", "PLAY", "GET_PARAMETER", "TEARDOWN"
_FRAME = struct.Struct("!cBH")  # Before each packet in the connection: a dollar sign, the channel and the length.
_MOST_WAITING_PICTURES = 30
_LONGEST_LINE = 4096


class RtspServer(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__((HOST, 0), _Viewer)
        self.url = f"rtsp://{HOST}:{self.server_address[1]}/video"
        self.viewers: set[_Viewer] = set()
        self.sender = socket.socket(type=socket.SOCK_DGRAM)
        self.sender.bind((HOST, 0))
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def broadcast(self, packets: list[bytes]) -> None:
        """Never waits."""
        for viewer in self.viewers.copy():
            viewer.show(packets)

    def close(self) -> None:
        self.shutdown()
        for viewer in self.viewers.copy():
            with suppress(OSError):
                viewer.connection.shutdown(socket.SHUT_RDWR)
        self.server_close()
        self.sender.close()


class _Viewer(StreamRequestHandler):
    server: RtspServer

    def handle(self) -> None:
        self._udp_port: int | None = None
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        writer = threading.Thread(target=self._write, daemon=True)
        writer.start()
        with suppress(OSError, HTTPException, struct.error):
            while first := self.rfile.read(1):
                if first == b"$":  # The player's RTCP reports.
                    self.rfile.read(_FRAME.unpack(first + self.rfile.read(_FRAME.size - 1))[2])
                else:
                    method = (first + self.rfile.readline(_LONGEST_LINE)).decode("latin-1").partition(" ")[0]
                    self._answer(method, parse_headers(self.rfile))
        self.server.viewers.discard(self)
        self._outbox.put(b"")
        writer.join()

    def show(self, packets: list[bytes]) -> None:
        if self._udp_port is not None:
            with suppress(OSError):
                for packet in packets:
                    self.server.sender.sendto(packet, (HOST, self._udp_port))
        elif self._outbox.qsize() < _MOST_WAITING_PICTURES:
            self._outbox.put(b"".join(_FRAME.pack(b"$", 0, len(packet)) + packet for packet in packets))

    def _write(self) -> None:
        with suppress(OSError):
            while data := self._outbox.get():
                self.connection.sendall(data)

    def _answer(self, method: str, asked: Message) -> None:
        headers, body = {"CSeq": re.sub("[^0-9]", "", asked.get("CSeq", "")), "Session": "1"}, ""
        if method == "OPTIONS":
            headers["Public"] = ", ".join(_METHODS)
        elif method == "DESCRIBE":
            body = _DESCRIPTION
            headers |= {"Content-Type": "application/sdp", "Content-Length": str(len(body))}
        elif method == "SETUP":
            headers["Transport"] = self._set_up(asked.get("Transport", ""))
        status = "200 OK" if method in _METHODS else "501 Not Implemented"
        lines = [f"RTSP/1.0 {status}", *(f"{name}: {value}" for name, value in headers.items()), "", body]
        self._outbox.put("\r\n".join(lines).encode())
        if method == "PLAY":
            self.server.viewers.add(self)
        elif method == "TEARDOWN":
            self.server.viewers.discard(self)

    def _set_up(self, transport: str) -> str:
        ports = re.search(r"client_port=([0-9]{1,5})(-[0-9]{1,5})?", transport)
        if ports is None or int(ports[1]) >= 2**16:
            return "RTP/AVP/TCP;unicast;interleaved=0-1"
        self._udp_port, own_port = int(ports[1]), self.server.sender.getsockname()[1]
        return f"RTP/AVP;unicast;{ports[0]};server_port={own_port}-{own_port}"
