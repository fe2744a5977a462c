"""Pictures of the simulated scenes from above, for the operator's eyes only. The simulator draws them, as a program."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from app.errors import NotFound
from app.station.simulated_targets import SCENES

REACH_M = 24
_VERSION = 1
_PATIENCE_S, _POLL_S = 180.0, 0.05
_drawing = threading.Lock()


def top_view_path(data_dir: Path, scene: str) -> Path:
    return data_dir / "top_views" / f"{scene}.v{_VERSION}.jpg"


def top_view(data_dir: Path, scene: str, is_flying: Callable[[], bool]) -> Path | None:
    """Draws it the first time. None if the simulator cannot, or while a flight needs the cores."""
    if scene not in SCENES:
        raise NotFound(f"There is no such scene. Use {', '.join(SCENES)}.")
    path = top_view_path(data_dir, scene)
    if not path.exists():
        with _drawing:
            if not path.exists() and not is_flying():
                _draw(scene, path, is_flying)
    return path if path.exists() else None


def _draw(scene: str, path: Path, is_flying: Callable[[], bool]) -> None:
    path.parent.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "app", "sim", scene, f"--top-view={path}", f"--reach={REACH_M}"]
    deadline_s = time.monotonic() + _PATIENCE_S
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not is_flying() and time.monotonic() < deadline_s:
            time.sleep(_POLL_S)
        process.kill()
