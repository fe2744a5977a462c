"""Makes bodies and WebSockets behave alike under every server."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

STALL_S = 30.0  # A connection that moves no byte for so long is closed.


class Streams:
    def __init__(self, application: WSGIApplication) -> None:
        self._application = application

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if "HTTP_TRANSFER_ENCODING" not in environ:
            # With this key, even if it is false, Werkzeug takes an upload that broke off for a whole one.
            environ.pop("wsgi.input_terminated", None)
        # Deflating the mesh anew for every viewer would take the cores from the flight.
        environ.pop("HTTP_SEC_WEBSOCKET_EXTENSIONS", None)
        if connection := environ.get("gunicorn.socket"):
            connection.settimeout(STALL_S)  # Gunicorn would wait for ever, with a thread of its pool.
        return self._application(environ, start_response)
