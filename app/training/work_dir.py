"""The folder in which runs keep their renders, and what they need to carry on after an interruption."""

import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import torch
from filelock import FileLock, Timeout

from app.errors import BadInput, Conflict
from app.formats.atomic import write_atomically
from app.training.learning_curve import Check, CheckT
from app.training.out_dir import prepare_out_dir


@contextmanager
def held(work_dir: Path) -> Iterator[None]:
    """Keeps other runs out."""
    prepare_out_dir(work_dir, "--work")
    try:
        with FileLock(work_dir / "training.lock", blocking=False):
            yield
    except Timeout as error:
        raise Conflict(f"Another run is training in {work_dir}. Wait for it, or give another --work.") from error


class Resumable(Protocol):
    def state(self) -> dict[str, Any]: ...

    def restore(self, state: dict[str, Any]) -> None: ...


class RunState:
    """Each recipe has its own folder, so no run takes up or spoils another's."""

    def __init__(self, work_dir: Path, recipe: str) -> None:
        self.folder = work_dir / f"v1-run-{zlib.crc32(recipe.encode()):08x}"
        self._path = self.folder / "state.pt"

    def save(self, learner: Resumable, checks: Sequence[Check]) -> None:
        self.folder.mkdir(exist_ok=True)
        content = io.BytesIO()
        torch.save({"learner": learner.state(), "checks": [check.model_dump_json() for check in checks]}, content)
        write_atomically(self._path, content.getvalue())

    def restore(self, learner: Resumable, kind: type[CheckT]) -> list[CheckT]:
        """Puts `learner` where the run stopped, and returns the checks so far: none for a new run."""
        if not self._path.exists():
            return []
        try:
            saved = torch.load(self._path, map_location="cpu", weights_only=True)
            learner.restore(saved["learner"])
            return [kind.model_validate_json(check) for check in saved["checks"]]
        except Exception as error:  # A damaged pickle can raise anything.
            raise BadInput(f"{self._path} is damaged. Delete it to start the run again.") from error
