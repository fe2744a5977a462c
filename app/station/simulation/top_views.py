"""Pictures of the simulated scenes from above, for the operator's eyes only. The simulator draws them, as a program."""

import threading
from collections.abc import Callable
from pathlib import Path

from app.errors import NotFound
from app.station.side_program import run_between_flights
from app.station.simulation.scenes import SCENES

_VERSION = 1
_LIMIT_S = 180.0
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
                path.parent.mkdir(exist_ok=True)
                arguments = ["sim", scene, f"--top-view={path}", f"--reach={SCENES[scene].top_view_reach_m}"]
                run_between_flights("app", arguments, is_flying, _LIMIT_S)
    return path if path.exists() else None
