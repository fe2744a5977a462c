"""Opens a mission's archive, which anyone may have made or changed."""

import io
import json
import os
import re
import shutil
import stat
import time
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pydantic import ValidationError

from app.errors import BadInput
from app.formats.file_names import is_portable
from app.formats.mission.archive import MANIFEST_FILE, VERSION, Manifest
from app.formats.mission.archive_names import belongs

MOST_ENTRIES = 100_000
MOST_JSON_BYTES = 20_000_000  # The station reads these files whole.
SPARE_BYTES = 500_000_000  # Left free, for a flight's record.
_MOST_INDEX_BYTES = 200 * MOST_ENTRIES
_DEEPEST = 8
_BLOCK_BYTES, _CHUNK_BYTES = 4096, 1 << 20
_ENCRYPTED = 0x1
_AGAIN = "Download it again from the station that made it."
_TOO_MANY = f"The archive has more than {MOST_ENTRIES:,} entries, which no mission has. {_AGAIN}"


class _Metered(io.BufferedReader):
    """zipfile reads a zip's whole index at once, however large it claims to be."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _MOST_INDEX_BYTES:
            raise BadInput(_TOO_MANY)
        return super().read(size)


@dataclass(frozen=True)
class Archive:
    manifest: Manifest
    _zip: ZipFile
    _entries: dict[str, ZipInfo]  # By their names in the mission.

    def unpack(self, folder: Path, progress: Callable[[float], None]) -> None:
        """Into an empty folder. zipfile stops at each entry's stated size, and checks its CRC."""
        needed = sum(entry.file_size + _DEEPEST * _BLOCK_BYTES for entry in self._entries.values())
        if needed + SPARE_BYTES > (free := shutil.disk_usage(folder).free):
            raise BadInput(
                f"The archive unpacks to {needed / 1e9:.1f} GB, and the disk has {free / 1e9:.1f} GB free, "
                f"of which {SPARE_BYTES / 1e9:g} GB is kept for flights. Free some space, then retry."
            )
        done, total = 0, sum(entry.file_size for entry in self._entries.values())
        for name, entry in self._entries.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with self._zip.open(entry) as packed, (folder / name).open("xb") as file:
                while chunk := packed.read(_CHUNK_BYTES):
                    done += file.write(chunk)
                    progress(done / total)
        self._restore_times(folder)

    def _restore_times(self, folder: Path) -> None:
        """A flight that is newer than the report is one that the results lack. A zip's times have no time zone."""
        times_s = {name: time.mktime((*entry.date_time, 0, 0, -1)) for name, entry in self._entries.items()}
        ahead_s = max(0.0, max(times_s.values(), default=0.0) - time.time())
        for name, time_s in times_s.items():
            os.utime(folder / name, (time_s - ahead_s, time_s - ahead_s))


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """Raises BadInput for any fault of the archive, also one that is met while it is unpacked."""
    with _Metered(io.FileIO(path)) as file:
        if file.read(2) != b"PK":
            raise BadInput("This is not a zip file. Give the archive that a station's Review screen downloads.")
        try:
            with ZipFile(file) as packed:
                entries = _in_mission(_plain_files(packed, path.stat().st_size))
                manifest = _read_manifest(packed, entries[MANIFEST_FILE])
                yield Archive(manifest, packed, _listed(entries, manifest))
        except (BadZipFile, zlib.error, EOFError, UnicodeDecodeError, NotImplementedError) as error:
            raise BadInput(f"The archive is cut short or damaged. Copy it again. {_AGAIN}") from error


def _plain_files(packed: ZipFile, size: int) -> dict[PurePosixPath, ZipInfo]:
    if len(packed.infolist()) > MOST_ENTRIES:
        raise BadInput(_TOO_MANY)
    files, seen = {}, set()
    for entry in packed.infolist():
        name = entry.orig_filename.replace("\\", "/")  # As PowerShell writes it.
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:", name):
            raise _unsafe(name, "points outside the mission")
        if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise _unsafe(name, "is a link or a device")
        if not 0 <= entry.header_offset < size:
            raise BadZipFile(name)
        if name.endswith("/") or "__MACOSX" in path.parts:
            continue
        if _folded(str(path)) in seen:
            raise _unsafe(name, "is there twice")
        seen.add(_folded(str(path)))
        files[path] = entry
    return files


def _in_mission(files: dict[PurePosixPath, ZipInfo]) -> dict[str, ZipInfo]:
    """Finder and Explorer put a folder round what they zip."""
    roots = [path.parent for path in files if path.name == MANIFEST_FILE]
    if not roots:
        raise BadInput(
            f"This zip is not a mission: it has no {MANIFEST_FILE}. If it holds footage, unzip it and drop the folder."
        )
    if len(roots) > 1:
        raise BadInput(f"This zip holds {len(roots)} missions. Give each an archive of its own.")
    return {str(path.relative_to(roots[0])): entry for path, entry in files.items() if path.is_relative_to(roots[0])}


def _read_manifest(packed: ZipFile, entry: ZipInfo) -> Manifest:
    _check_readable(MANIFEST_FILE, entry)
    with packed.open(entry) as file:
        content = b"".join(iter(lambda: file.read(_CHUNK_BYTES), b""))
    try:
        text = content.decode("utf-8-sig")
        if (stored := json.loads(text))["version"] > VERSION:
            raise BadInput("The archive was made by a newer meshpilot. Upgrade this station to open it.")
        json.dumps(stored, allow_nan=False)
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        raise bad_manifest(error) from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BadInput(f"The archive's {MANIFEST_FILE} is damaged. {_AGAIN}") from error


def bad_manifest(error: ValidationError) -> BadInput:
    fault = error.errors()[0]
    field = ".".join(map(str, fault["loc"]))
    return BadInput(f"The archive's {MANIFEST_FILE} has a bad {field[:80]!r}: {fault['msg'].rstrip('.')}. {_AGAIN}")


def _listed(entries: dict[str, ZipInfo], manifest: Manifest) -> dict[str, ZipInfo]:
    """What the manifest does not list, such as a file browser's own files, is left out."""
    for name, size in manifest.files.items():
        if not all(map(is_portable, name.split("/"))) or name.count("/") >= _DEEPEST:
            raise _unsafe(name, "is not a name that every system can store")
        if not belongs(name):
            raise _unsafe(name, "is no part of a mission")
        if name not in entries or entries[name].file_size != size:
            raise BadInput(f"The archive's {name[:80]!r} is missing or was changed. {_AGAIN}")
        _check_readable(name, entries[name])
    folders = {_folded(str(parent)) for name in manifest.files for parent in PurePosixPath(name).parents}
    if clash := next((name for name in manifest.files if _folded(name) in folders), None):
        raise _unsafe(clash, "is both a file and a folder")
    return {name: entries[name] for name in manifest.files}


def _check_readable(name: str, entry: ZipInfo) -> None:
    if entry.flag_bits & _ENCRYPTED:
        raise BadInput("The archive has a password. Unzip it, and zip it again without one.")
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadInput(
            "The archive is packed by a method other than Deflate, as Explorer packs files of over 2 GB. "
            "Give the archive as it was downloaded, or zip it again with Deflate."
        )
    if _folded(name).endswith("json") and entry.file_size > MOST_JSON_BYTES:
        raise _unsafe(name, f"is larger than {MOST_JSON_BYTES / 1e6:g} MB")


def _folded(name: str) -> str:
    """macOS and Windows take these for the same name."""
    return unicodedata.normalize("NFC", name).casefold()


def _unsafe(name: str, fault: str) -> BadInput:
    return BadInput(f"The archive is refused, because {name[:80]!r} {fault}. {_AGAIN}")
