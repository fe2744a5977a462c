"""The station inside a WSGI server that the user starts."""

import atexit
import signal
import threading
from collections.abc import Callable
from typing import Any

from flask import Flask

from app.errors import MeshpilotError
from app.settings import load_settings
from app.station.station import Station
from app.web.factory import create_app
from app.web.gunicorn_worker import gunicorn_worker, refuse_to_boot
from app.web.server import greeting, link_to, require_page_libraries

_STOPPED = "The station was stopped"


def hosted_app() -> Flask:
    worker = gunicorn_worker()
    address = worker.cfg.address[0] if worker else None
    host = address[0] if isinstance(address, tuple) else None  # A Unix socket has none.
    try:
        require_page_libraries()
        station = Station(load_settings(host=host))
    except MeshpilotError as error:
        refuse_to_boot(str(error))
    app = create_app(station)

    def stop() -> None:
        station.flights.stop_flying(_STOPPED)
        app.extensions["live"].dismiss_viewers()

    atexit.register(station.close)
    atexit.register(stop)  # Runs first.
    if worker:
        # Gunicorn waits for open connections and then kills its worker, so an exit handler alone may never land.
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
            _also_on(number, stop)
        port = worker.sockets[0].getsockname()[1] if host else station.settings.port
        print(greeting(station.settings.host, link_to(station.settings.host, port, station.token)), flush=True)
    return app


def _also_on(number: signal.Signals, action: Callable[[], None]) -> None:
    previous: Any = signal.getsignal(number)

    def handle(*given: object) -> None:
        threading.Thread(target=action, name="stopping").start()  # A handler may take no lock.
        previous(*given)

    signal.signal(number, handle)
