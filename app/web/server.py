"""The station on a port, until the operator stops it."""

import logging
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import quote

from werkzeug.serving import make_server, select_address_family

from app.errors import BadInput, MeshpilotError
from app.resources import resource_path
from app.settings import Settings
from app.station.flight_process import SCAN_PROGRAM
from app.station.station import Station
from app.web.factory import create_app


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=select_address_family(host, port))
    except OSError as error:
        cause = (error.strerror or "").partition(" (while")[0]
        raise BadInput(f"Cannot listen on {host} port {port}: {cause}. Choose another --port or --host.") from error


@contextmanager
def serving(
    listener: socket.socket, settings: Settings, scan_program: Sequence[str] = SCAN_PROGRAM
) -> Iterator[tuple[Station, str]]:
    """Gives the station and the link to its page."""
    with ExitStack() as stack:
        stack.enter_context(listener)
        if not (resource_path("static") / "vendor").is_dir():
            raise MeshpilotError(
                "The page's libraries are missing. Start with ./run, or run `npm ci && npm run build`."
            )
        station = stack.enter_context(closing(Station(settings, scan_program)))
        logging.getLogger("werkzeug").setLevel(logging.WARNING)
        port = listener.getsockname()[1]
        server = make_server(settings.host, port, create_app(station), threaded=True, fd=listener.fileno())
        threading.Thread(target=server.serve_forever, args=(0.1,), name="web server", daemon=True).start()
        stack.callback(server.shutdown)
        yield station, _link(settings.host, port, station.token)


def _link(host: str, port: int, token: str) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    # A browser sends a fragment to no one, so the token reaches neither a log nor a Referer.
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/#token={quote(token, safe='')}"
