"""Finds the pairs in a user's data set, in whichever form it was downloaded, and splits them by scene."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from app.capture.photos import PHOTO_SUFFIXES
from app.errors import BadInput
from app.training.depth import nyu_files
from app.training.depth.depth_files import read_pair
from app.training.depth.pairs import Pair, Pairs, Split

_LISTS = "nyu2_train.csv", "nyu2_test.csv"
_LISTED_RANGE_M = 10.0  # Their training depth has 8 bits, for this range; their test depth is in millimetres.
_DEPTH_ENDING = "_depth.png"
_FORMS = (
    "Give nyu_depth_v2_labeled.mat, or an unpacked folder with nyu2_train.csv, with train/ and val/ of .h5 files, "
    "or with NAME.jpg and NAME_depth.png."
)


class _Entry(NamedTuple):
    scene: str
    read: Callable[[], Pair]


_Listing = tuple[list[_Entry], list[_Entry]]  # To train on, and to test on.


class DataSet:
    """A `Source`. Every tenth training scene is held out for validation."""

    def __init__(self, path: Path) -> None:
        self._path = path
        training, test = _listing(path)
        training, validation = _parted(training, 10)
        self._entries = {Split.TRAIN: training, Split.VALIDATION: validation, Split.TEST: test}

    def __str__(self) -> str:
        return self._path.resolve().as_uri()

    def pairs(self, split: Split) -> Pairs:
        if self._entries[split]:
            return [entry.read for entry in self._entries[split]]
        if split is Split.TEST:
            raise BadInput(f"{self._path} has no pictures to test on. Put some in its folder test/.")
        raise BadInput(f"{self._path} has only a test set. To learn from it, it needs two pictures or more in train/.")


def _listing(path: Path) -> _Listing:
    if not path.exists():
        raise BadInput(f"There is no {path}. {_FORMS}")
    if path.is_file():
        if path.name in _LISTS:
            return _listed(path.parent)
        if path.suffix.lower() != ".mat" or path.name == "splits.mat":
            raise BadInput(f"{path} is no data set that can be read as it is. {_FORMS}")
        return _labelled(path)
    for folder in _with_wrappers(path):
        if any((folder / name).is_file() for name in _LISTS):
            return _listed(folder)
        if labelled := sorted(folder.glob("nyu*labeled*.mat")):
            return _labelled(labelled[0])
        if (folder / "train").is_dir():
            tests = [folder / name for name in ("test", "val") if (folder / name).is_dir()]
            return _found(folder / "train"), _found(tests[0]) if tests else []
    return [], _found(path)


def _with_wrappers(path: Path) -> Iterator[Path]:
    """The folder, and those that unpacking an archive may have put inside it."""
    yield path
    for pattern in ("*/", "*/*/"):
        yield from _visible(path, pattern)


def _visible(folder: Path, pattern: str) -> list[Path]:
    """Without what macOS leaves in an archive."""
    return sorted(each for each in folder.glob(pattern) if not each.name.startswith((".", "__MACOSX")))


def _labelled(path: Path) -> _Listing:
    scenes = nyu_files.labelled_scenes(path)
    entries = [_Entry(scene, partial(nyu_files.read_labelled, path, index)) for index, scene in enumerate(scenes)]
    if not (splits := path.with_name("splits.mat")).exists():
        return _parted(entries, 5)
    train, test = nyu_files.official_split(splits, len(entries))
    return [entries[index] for index in train], [entries[index] for index in test]


def _listed(folder: Path) -> _Listing:
    train, test = (list(_rows(folder / name)) if (folder / name).is_file() else [] for name in _LISTS)
    return train, test


def _rows(path: Path) -> Iterator[_Entry]:
    """A row's paths begin with the name of the list's own folder, which a user may have changed."""
    text = path.read_text("utf-8-sig", errors="replace").replace("\\", "/").replace(";", ",")
    for number, row in enumerate(csv.reader(text.splitlines()), start=1):
        if not (cells := [cell.strip() for cell in row if cell.strip()]):
            continue
        files = [path.parent / re.sub(r"^.*(?=nyu2_(train|test)/)", "", cell) for cell in cells]
        if len(files) != 2 or not all(file.suffix.lower() in PHOTO_SUFFIXES for file in files):
            raise BadInput(f"Line {number} of {path} is not a picture's path, a comma and a depth's path. Remove it.")
        if missing := [file for file in files if not file.is_file()]:
            raise BadInput(f"Line {number} of {path} names {missing[0]}, which is not there. Unpack the whole set.")
        yield _Entry(files[0].parent.name, partial(read_pair, files[0], files[1], _LISTED_RANGE_M))


def _found(folder: Path) -> list[_Entry]:
    files = _visible(folder, "**/*")
    pictures = {file.with_suffix(""): file for file in files if file.suffix.lower() in PHOTO_SUFFIXES}
    entries = []
    for file in files:
        scene = file.parent.relative_to(folder).as_posix()
        if file.suffix.lower() == ".h5":
            entries.append(_Entry(scene, partial(nyu_files.read_frame, file)))
        elif file.name.lower().endswith(_DEPTH_ENDING):
            name = file.name[: -len(_DEPTH_ENDING)]
            if not (picture := pictures.get(file.parent / name) or pictures.get(file.parent / f"{name}_colors")):
                raise BadInput(f"{file} has no picture. Put {name}.jpg beside it, or remove it.")
            entries.append(_Entry(scene, partial(read_pair, picture, file)))
    if not entries:
        raise BadInput(f"{folder} holds no pictures with depth. {_FORMS}")
    return entries


def _parted(entries: list[_Entry], one_in: int) -> _Listing:
    """The rest, and every so many scenes. Of a single scene, the rest and its last pictures."""
    rooms = [re.sub(r"(?<=_\d{4})[a-z](_out)?$|_out$", "", entry.scene) for entry in entries]  # NYU's 0001a and 0001b.
    if len(set(rooms)) < 2:
        first_held = len(entries) * (one_in - 1) // one_in
        return entries[:first_held], entries[first_held:]
    held = set(sorted(set(rooms))[::one_in])
    return (
        [entry for entry, room in zip(entries, rooms, strict=True) if room not in held],
        [entry for entry, room in zip(entries, rooms, strict=True) if room in held],
    )
