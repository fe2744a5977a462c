"""The Gunicorn worker that we run in, and whether its flags suit a station."""

import os
import signal
import sys
from typing import Any, NoReturn

FLAGS = "--workers 1 --threads 500"
_FEWEST_THREADS = 100
_FAILED_TO_BOOT = 3  # On any other status Gunicorn starts the worker again, without end.


def gunicorn_worker() -> Any:
    """None under another server. Gunicorn shows an application its settings only through its signal handlers."""
    if not os.environ.get("SERVER_SOFTWARE", "").startswith("gunicorn"):
        return None
    worker: Any = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    if worker is None:
        refuse_to_boot("A station does not survive being preloaded. Leave out --preload.")
    if worker.cfg.workers != 1:
        refuse_to_boot(f"A station is one process, so it cannot have {worker.cfg.workers} workers. Use {FLAGS}.")
    if worker.cfg.threads < _FEWEST_THREADS or worker.cfg.worker_class.__name__ != "ThreadWorker":
        refuse_to_boot(f"Each viewer holds a thread, and Land must find one free. Use {FLAGS} and no --worker-class.")
    if worker.cfg.reload or worker.cfg.max_requests:
        refuse_to_boot("A worker that restarts lands the drone. Leave out --reload and --max-requests.")
    return worker


def refuse_to_boot(line: str) -> NoReturn:
    print(f"meshpilot: {line}", file=sys.stderr)
    sys.exit(_FAILED_TO_BOOT)
