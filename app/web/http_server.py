"""Cheroot, with a thread for each connection in place of its pool, and with WebSocket.

Viewers, downloads and uploads hold a thread for as long as they like, so with any pool enough of them would
keep Land waiting.
"""

import os
import socket
import threading
import time
from contextlib import closing, suppress
from typing import IO, Any
from wsgiref.types import WSGIApplication

from cheroot import wsgi
from cheroot.server import HTTPConnection, HTTPRequest
from werkzeug.wsgi import FileWrapper

from app.web.refusals import refusal
from app.web.streams import STALL_S

_BLOCK_BYTES = 256 * 1024
_LINGER_S = 5.0


class _Request(HTTPRequest):
    def simple_response(self, status: str, msg: str = "") -> None:
        """Gives Cheroot's own refusals the shape of all others."""
        self.close_connection = True
        body = refusal(int(status[:3]), msg or status[4:]).data
        head = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nConnection: close"
        with suppress(OSError):
            self.conn.wfile.write(f"HTTP/1.1 {status}\r\n{head}\r\n\r\n".encode() + body)


class _Connection(HTTPConnection):
    RequestHandlerClass = _Request


class HttpServer(wsgi.Server):
    ConnectionClass = _Connection
    expiration_interval = 0.1  # How soon it notices a stop.
    max_request_header_size = 64 * 1024

    def __init__(self, listener: socket.socket, application: WSGIApplication) -> None:
        super().__init__(listener.getsockname()[:2], application, numthreads=1, request_queue_size=socket.SOMAXCONN)
        self.gateway, self.timeout = _Gateway, STALL_S
        self._listener = listener
        os.environ.pop("LISTEN_PID", None)  # Some desktops leak it, and Cheroot would then pass our listener over.
        self._open: set[HTTPConnection] = set()

    def bind(self, family: int, type: int, proto: int = 0) -> socket.socket:
        self.socket = self._listener
        return self._listener

    def process_conn(self, conn: HTTPConnection) -> None:
        self._open.add(conn)
        threading.Thread(target=self._converse, args=(conn,), name="connection", daemon=True).start()

    def stop(self) -> None:
        super().stop()
        for connection in self._open.copy():
            with suppress(OSError):
                connection.socket.shutdown(socket.SHUT_RDWR)

    def _converse(self, connection: HTTPConnection) -> None:
        with suppress(OSError), closing(connection):
            connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while connection.rfile.peek(1) and connection.communicate():
                pass
            _linger(connection.socket)
        self._open.discard(connection)


class _Gateway(wsgi.Gateway_10):
    def get_environ(self) -> dict[str, Any]:  # type: ignore[override]
        environ = super().get_environ()
        environ["PATH_INFO"] = environ["PATH_INFO"].replace("%2F", "/")  # As other servers do.
        environ["wsgi.file_wrapper"] = _in_large_blocks
        environ["werkzeug.socket"] = self.req.conn.socket  # One of the names that simple-websocket looks for.
        return environ

    def respond(self) -> None:
        try:
            super().respond()
        except (ConnectionError, TimeoutError):
            # The client has gone, or a WebSocket has ended. After that, a browser takes any HTTP for a broken frame.
            self.req.sent_headers = self.req.close_connection = True
            self.req.chunked_write = False

    def start_response(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        if _has_unread_body(self.req):
            self.req.close_connection = True  # Or Cheroot would read all that we refused into memory.
        return super().start_response(status, headers, exc_info)


def _has_unread_body(request: HTTPRequest) -> bool:
    return request.chunked_read or request.rfile.remaining != 0


def _in_large_blocks(file: IO[bytes], _block_bytes: int = 0) -> FileWrapper:
    return FileWrapper(file, _BLOCK_BYTES)


def _linger(connection: socket.socket) -> None:
    """Closing on a client that is still sending resets the connection, and it would never see why it was refused."""
    connection.shutdown(socket.SHUT_WR)
    connection.settimeout(_LINGER_S)
    deadline_s = time.monotonic() + _LINGER_S
    while time.monotonic() < deadline_s and connection.recv(_BLOCK_BYTES):
        pass
