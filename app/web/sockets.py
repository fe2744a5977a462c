"""The Socket.IO server, with those of its defaults changed that do not suit a station."""

import threading
from functools import partial

import engineio
import socketio
from flask import Flask
from flask_socketio import SocketIO

_MAX_MESSAGE_BYTES = 100_000  # A client sends only its token, orders and acknowledgements.
_LOOK_AGAIN_S = 1.0


class _ImpatientEvent(threading.Event):
    """simple-websocket may wake its reader before it marks a connection as closed, and then never again."""

    def wait(self, timeout: float | None = None) -> bool:
        if timeout is not None:
            return super().wait(timeout)
        super().wait(_LOOK_AGAIN_S)
        return True


def socket_server(app: Flask) -> SocketIO:
    extension = SocketIO(
        app,
        async_mode="threading",
        # With a thread for each event, orders could overtake each other, and a Land just before a goodbye be lost.
        async_handlers=False,
        ping_interval=5,
        ping_timeout=15,
        max_http_buffer_size=_MAX_MESSAGE_BYTES,
    )
    server: socketio.Server = extension.server
    engine: engineio.Server = server.eio
    # Engine.IO measures a WebSocket message only once all of it is in memory, and has no option for this.
    limited = partial(engine._async["websocket"], max_message_size=_MAX_MESSAGE_BYTES, event_class=_ImpatientEvent)
    engine._async = engine._async | {"websocket": limited}
    engine.disconnect = partial(_hang_up, engine)
    return extension


def _hang_up(engine: engineio.Server, session: str) -> None:
    """Engine.IO's own would wait for ever until a client that sent a bad message has polled for the goodbye."""
    if connection := engine.sockets.pop(session, None):
        connection.close(wait=False, reason=engine.reason.SERVER_DISCONNECT)
