"""The Socket.IO server, with those of its defaults changed that do not suit a station."""

from functools import partial

import engineio
import socketio
from flask import Flask
from flask_socketio import SocketIO

_MAX_MESSAGE_BYTES = 100_000  # A client sends only its token, orders and acknowledgements.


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
    limited = partial(engine._async["websocket"], max_message_size=_MAX_MESSAGE_BYTES)
    engine._async = engine._async | {"websocket": limited}
    return extension
