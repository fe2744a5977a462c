"""The folder that a training run or a drawing writes in."""

import tempfile
from pathlib import Path

from app.errors import BadInput


def prepare_out_dir(out_dir: Path, option: str = "--out") -> None:
    """Finds out before the work, not after it, that the folder cannot be written."""
    try:
        out_dir.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out_dir).close()
    except OSError as error:
        raise BadInput(f"Cannot write in {out_dir}: {error.strerror}. Give another folder with {option}.") from error
