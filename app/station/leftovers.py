"""Clears away what a process that had a drone leaves behind."""

import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from app.runtime.operator.flight_link import LINK_FILE
from app.runtime.operator.left_orders import ORDERS_FILE

_IN_FLIGHT_ONLY = (LINK_FILE, ORDERS_FILE, ".spare")
_DRONE_LOCKS = "meshpilot-drone-*.lock"


def clear_after_flight(folder: Path) -> None:
    """Once its process has gone. One that was killed could not do this itself."""
    for name in _IN_FLIGHT_ONLY:
        with suppress(OSError):
            (folder / name).unlink()
    clear_free_drone_locks()


def clear_free_drone_locks() -> None:
    """A lock's file outlasts it, and each simulated drone has a new port and so a new file."""
    for path in Path(tempfile.gettempdir()).glob(_DRONE_LOCKS):
        # Only its holder may remove it. Whoever opened it meanwhile then finds it unlinked, and does not take it.
        with suppress(OSError), FileLock(path, blocking=False):
            path.unlink()
