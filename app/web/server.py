"""The station on a port, until the operator stops it."""

import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import quote

from app.errors import BadInput, MeshpilotError
from app.resources import resource_path
from app.settings import Settings
from app.station.flights.process import PROGRAM
from app.station.station import Station
from app.web.factory import create_app
from app.web.guard import is_loopback
from app.web.http_server import HttpServer


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or "").partition(" (while")[0]
        raise BadInput(f"Cannot listen on {host} port {port}: {cause}. Choose another --port or --host.") from error


@contextmanager
def serving(
    listener: socket.socket, settings: Settings, program: Sequence[str] = PROGRAM
) -> Iterator[tuple[Station, str]]:
    """Gives the station and the link to its page."""
    with ExitStack() as stack:
        stack.enter_context(listener)
        require_page_libraries()
        station = stack.enter_context(closing(Station(settings, program)))
        server = HttpServer(listener, create_app(station))
        server.prepare()
        threading.Thread(target=server.serve, name="web server", daemon=True).start()
        stack.callback(server.stop)
        yield station, link_to(settings.host, listener.getsockname()[1], station.token)


def require_page_libraries() -> None:
    if not (resource_path("static") / "vendor").is_dir():
        raise MeshpilotError("The page's libraries are missing. Start with ./run, or run `npm ci && npm run build`.")


def greeting(host: str, link: str) -> str:
    warning = "\nWarning: it is open to the network, unencrypted. Whoever sees the token can fly the drone."
    return f"The station is at {link}{'' if is_loopback(host) else warning}"


def link_to(host: str, port: int, token: str) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    # A browser sends a fragment to no one, so the token reaches neither a log nor a Referer.
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/#token={quote(token, safe='')}"
