"""For commands whose --out is one file."""

from pathlib import Path

from app.errors import BadInput
from app.formats.atomic import write_atomically


def check_new(path: Path, *, force: bool) -> None:
    if path.exists() and not path.is_file():
        raise BadInput(f"{path} is a folder or a device. Give a file's name as --out.")
    if path.exists() and not force:
        raise BadInput(f"{path} exists. Choose another --out, or add --force to replace it.")


def write_new(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Choose another --out.") from error
