"""Depth maps kept in files, so that their number is not bounded by memory and an interrupted job can resume."""

import hashlib
import io
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from app.formats.atomic import write_atomically
from app.mapping.views import DepthMap, View
from app.messages import Keyframe

_VERSION = 1
_PREFIX = "depth-"


@contextmanager
def depth_folder(cache_dir: Path | None, keyframes: Sequence[Keyframe], settings: object) -> Iterator[Path]:
    """A folder for the depth of just these keyframes and settings. In `cache_dir` it outlasts a failure."""
    if cache_dir is None:
        with tempfile.TemporaryDirectory(prefix="meshpilot-") as temporary:
            yield Path(temporary)
        return
    folder = cache_dir / f"{_PREFIX}{_VERSION}-{_digest(keyframes, settings)}"
    for stale in set(cache_dir.glob(f"{_PREFIX}*")) - {folder}:
        shutil.rmtree(stale)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)  # The work is done, and must not be lost to tidying up.


class DepthStore(Mapping[Keyframe, DepthMap]):
    """One stage's maps. The stages in a folder share their pictures."""

    def __init__(self, folder: Path, stage: str, keyframes: Sequence[Keyframe]) -> None:
        self._folder, self._stage, self._keyframes = folder, stage, keyframes

    def __getitem__(self, keyframe: Keyframe) -> DepthMap:
        image, depth = np.load(self._path(keyframe, "picture")), np.load(self._path(keyframe, self._stage))
        camera = keyframe.camera.resized(depth.shape[1], depth.shape[0]).without_distortion()
        return DepthMap(View(image, camera, keyframe.mission_from_camera), depth)

    def __iter__(self) -> Iterator[Keyframe]:
        return iter(self._keyframes)

    def __len__(self) -> int:
        return len(self._keyframes)

    def fill(
        self, measure: Callable[[Sequence[Keyframe]], Iterable[DepthMap]], progress: Callable[[float], None]
    ) -> None:
        """`measure` is given the keyframes whose maps are not there yet."""
        missing = [keyframe for keyframe in self._keyframes if not self._path(keyframe, self._stage).exists()]
        for count, (keyframe, measured) in enumerate(zip(missing, measure(missing), strict=True), -len(missing)):
            _save_once(self._path(keyframe, "picture"), measured.view.image)
            _save_once(self._path(keyframe, self._stage), measured.depth.astype(np.float32))
            progress(1 + count / len(self))

    def _path(self, keyframe: Keyframe, content: str) -> Path:
        return self._folder / f"{keyframe.id}-{content}.npy"


def _save_once(path: Path, array: np.ndarray) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        content = io.BytesIO()
        np.save(content, array)
        write_atomically(path, content.getvalue())


def _digest(keyframes: Sequence[Keyframe], settings: object) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for keyframe in keyframes:
        camera = keyframe.camera
        numbers = keyframe.id, keyframe.image_path.stat().st_size, camera.width, camera.height, *camera.dist
        for values in (numbers, camera.matrix, keyframe.mission_from_camera.matrix, keyframe.landmarks_camera):
            digest.update(np.asarray(values, dtype=float).tobytes())
    return digest.hexdigest()[:16]
