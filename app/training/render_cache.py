"""Renders that are kept in a folder: a file of records for each scene."""

import multiprocessing
import signal
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from app.errors import BadInput
from app.formats.atomic import replacing


def cached_records(drawings: Mapping[Path, Callable[[], np.ndarray]]) -> list[np.ndarray]:
    """Draws the missing files in another process, because Mesa's LLVM crashes beside the one that torch may load."""
    if missing := [path for path in drawings if not path.exists()]:
        spawn = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, spawn, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
            for path in missing:
                pool.submit(_save, path, drawings[path]).result()
    return [read_array(path) for path in drawings]


def _save(path: Path, draw: Callable[[], np.ndarray]) -> None:
    save_array(path, draw())


def save_array(path: Path, array: np.ndarray) -> None:
    with replacing(path) as unfinished:
        np.save(unfinished, array)


def read_array(path: Path) -> np.ndarray:
    try:
        return np.load(path, mmap_mode="r")
    except (ValueError, EOFError) as error:
        raise BadInput(f"{path} is damaged. Delete it, and it will be rendered again.") from error
