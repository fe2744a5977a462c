"""Writes a file whole or not at all."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_RETRY_S = 0.02
_RETRIES = 100 if sys.platform == "win32" else 0


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write. A reader, or a crash, meets the old file or the new one, never half of one."""
    unfinished = path.with_name(f".unfinished-{path.name}")
    try:
        unfinished.unlink(missing_ok=True)
        yield unfinished
        with unfinished.open("r+b") as file:
            os.fsync(file.fileno())
        _replace(unfinished, path)
    finally:
        unfinished.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as unfinished:
        unfinished.write_bytes(content)


def _replace(new: Path, old: Path) -> None:
    """Windows refuses while another program reads either file, as the station or a virus scanner does for a moment."""
    for _ in range(_RETRIES):
        with suppress(PermissionError):
            new.replace(old)
            return
        time.sleep(_RETRY_S)
    new.replace(old)
