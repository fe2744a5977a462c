"""NYU Depth v2 in its HDF5 forms: the makers' labelled set, and the sparse-to-dense authors' file for each frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
import scipy.io

from app.errors import BadInput
from app.geometry.arrays import Floats, Image
from app.training.depth.pairs import Pair

_FRAMES_TOGETHER = 10  # Stand for a scene where a file names none: frames of one room follow one another.


def read_frame(path: Path) -> Pair:
    with _opened(path, "rgb", "depth") as file:
        return _pair(str(path), file["rgb"][()].transpose(1, 2, 0), file["depth"][()])


def read_labelled(path: Path, index: int) -> Pair:
    """MATLAB stores its axes in reverse."""
    with _opened(path, "images", "depths") as file:
        return _pair(f"frame {index + 1} of {path}", file["images"][index].T, file["depths"][index].T)


def labelled_scenes(path: Path) -> list[str]:
    """The scene of each frame."""
    with _opened(path, "images", "depths") as file:
        if "scenes" not in file:
            return [f"{index // _FRAMES_TOGETHER:06}" for index in range(len(file["images"]))]
        return ["".join(map(chr, file[name][()].ravel())) for name in file["scenes"][()].ravel()]


def official_split(path: Path, frame_count: int) -> tuple[list[int], list[int]]:
    """The frames to train and to test on, from 0."""
    try:
        stored = scipy.io.loadmat(path)
        train, test = ((stored[name].ravel().astype(int) - 1).tolist() for name in ("trainNdxs", "testNdxs"))
    except Exception as error:  # A damaged file can raise anything.
        raise BadInput(f"{path} is damaged, or lacks trainNdxs and testNdxs. Download it again.") from error
    if not {*train, *test} <= set(range(frame_count)):
        raise BadInput(f"{path} lists frames beyond the {frame_count:,} beside it. Remove it, or give the whole set.")
    return train, test


@contextmanager
def _opened(path: Path, *names: str) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, locking=False) as file:  # Locks fail on shared and read-only drives.
            yield file
    except PermissionError as error:
        raise BadInput(f"Cannot read {path}. Check its permissions.") from error
    except OSError as error:
        raise BadInput(f"{path} is cut short, or is not HDF5 (MATLAB's v7.3). Download it again.") from error
    except (KeyError, ValueError, IndexError, TypeError) as error:
        raise BadInput(f"{path} does not hold NYU's {' and '.join(names)}, in their shapes. Check --data.") from error


def _pair(name: str, image: Image, depth_m: Floats) -> Pair:
    if image.dtype != np.uint8 or image.shape != (*depth_m.shape, 3) or depth_m.dtype.kind != "f":
        raise ValueError(name)
    known_m = np.where(np.isfinite(depth_m) & (depth_m > 0), depth_m, 0)
    return Pair(name, np.ascontiguousarray(image), np.ascontiguousarray(known_m, np.float32))
