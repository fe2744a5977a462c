"""The station inside a WSGI server that the user starts."""

import atexit
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from flask import Flask

from app.errors import BadInput, MeshpilotError
from app.settings import load_settings
from app.station.station import Station
from app.web.factory import create_app
from app.web.server import greeting, link_to, require_page_libraries

FLAGS = "--workers 1 --threads 500"
_FEWEST_THREADS = 100
_FAILED_TO_BOOT = 3  # On any other status Gunicorn starts the worker again, without end.
_STOPPED = "The station was stopped"


def hosted_app() -> Flask:
    try:
        worker = _gunicorn_worker()
        address = worker.cfg.address[0] if worker else None
        host = address[0] if isinstance(address, tuple) else None
        require_page_libraries()
        station = Station(load_settings(host=host))
    except MeshpilotError as error:
        print(f"meshpilot: {error}", file=sys.stderr)
        sys.exit(_FAILED_TO_BOOT)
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


def _gunicorn_worker() -> Any:
    """None under another server. Gunicorn shows an application its settings only through its signal handlers."""
    if not os.environ.get("SERVER_SOFTWARE", "").startswith("gunicorn"):
        return None
    worker: Any = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    if worker is None or worker.cfg.preload_app:
        raise BadInput("A station does not survive being preloaded. Leave out --preload.")
    if worker.cfg.workers != 1:
        raise BadInput(f"A station is one process, so it cannot have {worker.cfg.workers} workers. Use {FLAGS}.")
    if worker.cfg.threads < _FEWEST_THREADS or worker.cfg.worker_class.__name__ != "ThreadWorker":
        raise BadInput(f"Each viewer holds a thread, and Land must find one free. Use {FLAGS} and no --worker-class.")
    if worker.cfg.reload or worker.cfg.max_requests:
        raise BadInput("A worker that restarts lands the drone. Leave out --reload and --max-requests.")
    return worker


def _also_on(number: signal.Signals, action: Callable[[], None]) -> None:
    previous: Any = signal.getsignal(number)

    def handle(*given: object) -> None:
        threading.Thread(target=action, name="stopping").start()  # A handler may take no lock.
        previous(*given)

    signal.signal(number, handle)
