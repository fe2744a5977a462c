"""The folder that exports go to. It may hold the user's own files, so a list says which ones we may replace."""

import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from app.errors import BadInput
from app.formats.atomic import write_atomically
from app.formats.digest import digest

_LIST_FILE = ".meshpilot-exports.json"
_VERSION = 1


@contextmanager
def staging(out_dir: Path, result_id: str) -> Iterator[Path]:
    """Yields an empty folder. At the end all its files move into `out_dir`, or none if one is refused."""
    ours = _earlier_exports(out_dir, result_id)
    new_dir = out_dir / f".unfinished-{secrets.token_hex(4)}"  # On Windows, files from `tempfile` stay private.
    try:
        new_dir.mkdir(parents=True)
    except OSError as error:
        raise BadInput(f"Cannot write in {out_dir}: {error.strerror}. Choose another --out.") from error
    try:
        yield new_dir
        listing = {"version": _VERSION, "result": result_id, "files": ours | _move_in(new_dir, out_dir, ours)}
        write_atomically(out_dir / _LIST_FILE, json.dumps(listing, indent=2, sort_keys=True).encode())
    finally:
        shutil.rmtree(new_dir)


def _move_in(new_dir: Path, out_dir: Path, ours: dict[str, str]) -> dict[str, str]:
    new = {path.relative_to(new_dir).as_posix(): digest(path) for path in new_dir.rglob("*") if path.is_file()}
    for file, content in sorted(new.items()):
        _check_replaceable(out_dir, file, {content, ours.get(file)})
    for file in new:
        (out_dir / file).parent.mkdir(parents=True, exist_ok=True)
        (new_dir / file).replace(out_dir / file)
    return new


def _earlier_exports(out_dir: Path, result_id: str) -> dict[str, str]:
    """Each file's digest as we left it."""
    path = out_dir / _LIST_FILE
    if not path.is_file():
        return {}
    try:
        listing = json.loads(path.read_bytes())
        if listing["version"] > _VERSION:
            raise BadInput(f"{out_dir} was written by a newer meshpilot. Upgrade, or choose another --out.")
        if listing["result"] != result_id:
            raise BadInput(f"{out_dir} holds the exports of another result. Move them away, or choose another --out.")
        return dict(listing["files"])
    except (ValueError, KeyError, TypeError) as error:
        raise BadInput(f"{path} is damaged. Delete it, or choose another --out.") from error


def _check_replaceable(out_dir: Path, file: str, digests: set[str | None]) -> None:
    path = out_dir / file
    blockers = [out_dir / parent for parent in PurePosixPath(file).parents if (out_dir / parent).is_file()]
    if path.exists() and not (path.is_file() and digest(path) in digests):
        blockers.append(path)
    if blockers:
        raise BadInput(
            f"{blockers[0]} is not an export of ours, or was changed. Move it away, or choose another --out."
        )
