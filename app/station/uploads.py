"""Footage, aerial pictures and archives on their way in.

An upload's folder becomes its mission's footage where it lies, so nothing is moved and no kill can strand it.
"""

import json
import os
import re
import shutil
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

from app.errors import BadInput, Conflict, NotFound
from app.formats.atomic import write_atomically
from app.formats.mission.camera_file import read_camera
from app.formats.versioned import read_versioned, write_versioned
from app.missions.back_ends.choice import DEFAULT_TRACKER
from app.station.jobs.queue import JobQueue
from app.station.missions import MAX_NAME_CHARACTERS, PICTURE, Missions, new_folder_name, new_mission
from app.station.page_wording import for_page
from app.station.upload_contents import CAMERA_FILE, FILES_DIR, Kind, UploadFile, sort_out
from app.store.models import Job

ABANDONED_AFTER_S = 3 * 24 * 3600
MAX_UPLOADS = 20
_SPARE_BYTES = 10**9  # For the results, and for a flight's record.
_BLOCK_BYTES = 1 << 18
_MANIFEST_FILE, _GIVEN_CAMERA_FILE = "upload.json", "given-camera.json"
_COPIED = ("archive", "picture")  # Each is unpacked or rewritten beside itself.
_VERSION = 1


@dataclass(frozen=True)
class Upload:
    id: str
    key: str | None  # The sender's own mark of these very files.
    kind: Kind
    name: str
    files: list[UploadFile]


class Uploads:
    def __init__(self, missions: Missions, jobs: JobQueue) -> None:
        self._missions, self._jobs, self._root = missions, jobs, missions.footage_root
        self._changing = threading.RLock()  # Held to begin, finish or discard one.
        self.unfinished()

    def unfinished(self) -> list[Upload]:
        """Newest first. It clears the abandoned ones on its way."""
        uploads = []
        with self._changing:
            for manifest in sorted(self._root.glob(f"*/{_MANIFEST_FILE}"), reverse=True):
                with suppress(NotFound, OSError):
                    if self._missions.owns(manifest.parent.name):  # The station was killed as it finished.
                        manifest.unlink()
                    elif time.time() - manifest.stat().st_mtime > ABANDONED_AFTER_S:
                        self._remove(manifest.parent)
                    else:
                        uploads.append(self.get(manifest.parent.name))
        return uploads

    def begin(self, sizes: Sequence[tuple[str, int]], key: str | None = None) -> Upload:
        """The same files under the same key give the upload that was begun for them."""
        contents = sort_out(sizes)
        with self._changing:
            others = self.unfinished()
            same = (other for other in others if key is not None and (other.key, other.files) == (key, contents.files))
            if upload := next(same, None):
                return upload
            if len(others) >= MAX_UPLOADS:
                raise Conflict(f"{MAX_UPLOADS} uploads are unfinished, which is the limit. Finish or discard one.")
            upload = Upload(new_folder_name(), key, contents.kind, contents.name[:MAX_NAME_CHARACTERS], contents.files)
            self._root.mkdir(exist_ok=True)
            needed_bytes = sum(file.bytes for file in upload.files if file.path)
            self._check_room(needed_bytes * (2 if upload.kind in _COPIED else 1))
            (self._root / upload.id).mkdir()
            write_versioned(self._manifest(upload.id), upload, _VERSION)
        return upload

    def get(self, upload_id: str) -> Upload:
        with suppress(OSError, ValueError, BadInput):
            if upload := read_versioned(self._manifest(upload_id), Upload, _VERSION):
                return upload
        raise NotFound("There is no such upload: it was imported, discarded or left for three days. Send it again.")

    def received(self, upload: Upload, file: UploadFile) -> int:
        with suppress(FileNotFoundError):
            return (self._root / upload.id / file.path).stat().st_size if file.path else 0
        return 0

    def write(self, upload: Upload, file: UploadFile, offset: int, body: IO[bytes]) -> None:
        """Bytes only ever go to their own place, so a stalled request that wakes after its repeat does no harm."""
        if offset > (received := self.received(upload, file)):
            raise Conflict(f"Only {received} bytes of this file have come. Send it from there.", received=received)
        self._check_room(file.bytes - received)
        path = self._root / upload.id / str(file.path)
        try:
            with self._changing:
                os.utime(self._manifest(upload.id))
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
            with path.open("r+b") as stored:
                stored.seek(offset)
                while block := body.read(_BLOCK_BYTES):
                    if stored.tell() + len(block) > file.bytes:
                        raise BadInput(f"This is more than the {file.bytes} bytes that were announced. Begin again.")
                    stored.write(block)
                stored.flush()
                os.fsync(stored.fileno())
        except FileNotFoundError:
            raise NotFound("This upload has just been discarded. Send it again.") from None
        except OSError as error:
            raise Conflict(f"The upload could not be written: {error.strerror}. Check the disk, then go on.") from error

    def finish(self, upload_id: str, options: dict[str, Any]) -> Job:
        """Makes its mission, and queues the job. `options` are the import's, with `name` and `camera` if given."""
        with self._changing:
            upload = self.get(upload_id)
            if short := next((f for f in upload.files if f.path and self.received(upload, f) < f.bytes), None):
                raise Conflict(f"{short.name} has not all come. Send the rest first.")
            if upload.kind == "photos" and options.get("tracker", DEFAULT_TRACKER) != DEFAULT_TRACKER:
                raise BadInput("A tracker follows a video, and COLMAP places photos. Leave the tracker out.")
            paths = {file.role: file.path for file in upload.files}
            request: dict[str, Any] = {}
            if upload.kind == "archive":
                kind, uploaded = "restore", {"archive": paths["archive"]}
            elif upload.kind == "picture":
                kind, uploaded = "detect", {"source": paths["picture"]}
                request = {"file": next(PurePath(file.name).name for file in upload.files if file.role)}
            else:
                kind, request = "import", {name: options[name] for name in options.keys() - {"name", "camera"}}
                uploaded = {"source": paths.get("video", FILES_DIR)}
                if camera := self._camera(upload, options):
                    uploaded["camera"] = camera
            name = options.get("name", upload.name).strip()
            mission = new_mission(PICTURE if kind == "detect" else "import", name, request, upload.id)
            job = self._jobs.submit(kind, mission, {**request, "uploaded": uploaded})
            self._manifest(upload.id).unlink()
        return job

    def discard(self, upload_id: str) -> None:
        with self._changing:
            self._remove(self._root / self.get(upload_id).id)

    def _camera(self, upload: Upload, options: dict[str, Any]) -> str | None:
        """The one in the options, where None says to use none; else the one that came with the footage."""
        folder = self._root / upload.id
        name = CAMERA_FILE if "camera" not in options and (folder / CAMERA_FILE).exists() else None
        if options.get("camera") is not None:
            write_atomically(folder / (name := _GIVEN_CAMERA_FILE), json.dumps(options["camera"]).encode())
        if name:
            try:
                read_camera(folder / name)
            except BadInput as error:
                cause = str(error).replace(_GIVEN_CAMERA_FILE, CAMERA_FILE)
                raise BadInput(for_page(cause, self._root.parent)) from error
        return name

    def _check_room(self, needed_bytes: int) -> None:
        if (free_bytes := shutil.disk_usage(self._root).free) < needed_bytes + _SPARE_BYTES:
            raise Conflict(
                f"The station's disk has {free_bytes / 1e9:.1f} GB free, and this needs "
                f"{(needed_bytes + _SPARE_BYTES) / 1e9:.1f} GB with its results. Free some space, then go on."
            )

    def _manifest(self, upload_id: str) -> Path:
        if not re.fullmatch(r"[0-9a-f-]{1,40}", upload_id):
            raise ValueError(upload_id)
        return self._root / upload_id / _MANIFEST_FILE

    @staticmethod
    def _remove(folder: Path) -> None:
        """The large files go before the manifest, by which a folder that a kill left is found again."""
        shutil.rmtree(folder / FILES_DIR, ignore_errors=True)
        shutil.rmtree(folder, ignore_errors=True)
