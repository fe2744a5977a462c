"""Labelled pictures, from COCO and LabelMe files."""

import base64
import json
import math
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import shapely

from app.errors import BadInput
from app.training.buildings.label_shapes import Label, coco_label, is_building, labelme_labels, plain_name

_USUAL_SIDE_M = 8.0  # Of a square as large as the median building.


@dataclass(frozen=True)
class Labelled:
    path: Path  # Of the picture, or of the LabelMe file that holds it.
    labels: tuple[Label, ...]
    size_px: tuple[int, int] | None  # As the labels' file gives it.
    metres_per_pixel: float | None = None  # Likewise.
    is_embedded: bool = False
    guessed_metres_per_pixel: float = 0.1  # From the size of the buildings in its set.

    def embedded(self) -> bytes:
        return base64.b64decode(_document(self.path)["imageData"])


def read_labels(
    sources: Sequence[Path], categories: Sequence[str] = (), say: Callable[[str], None] = lambda _: None
) -> list[Labelled]:
    """Each source is a JSON file or a folder with some. `categories` are the names that mean a building."""
    sets = [_read_source(source) for source in sources]
    names = Counter(label.name for pictures in sets for picture in pictures for label in picture.labels)
    wanted = _building_names(set(names), categories)
    if others := [f"{name!r:.40} ({count})" for name, count in names.most_common() if name not in wanted]:
        say(f"These labels count as ground: {', '.join(others[:20])}. If one means a building, use --category.")
    by_path: dict[Path, Labelled] = {}
    for pictures in sets:
        pictures = [replace(each, labels=tuple(a for a in each.labels if a.name in wanted)) for each in pictures]
        areas = [label.area_px for each in pictures for label in each.labels if not label.is_crowd]
        guess = _USUAL_SIDE_M / math.sqrt(np.median(areas)) if areas else Labelled.guessed_metres_per_pixel
        for each in pictures:
            if (path := each.path.resolve()) not in by_path or each.labels:  # Another file may label other things.
                by_path[path] = replace(each, guessed_metres_per_pixel=guess)
    return list(by_path.values())


def _building_names(names: set[str], categories: Sequence[str]) -> set[str]:
    listed = ", ".join(f"{name!r:.40}" for name in sorted(names)[:20])
    if not names:
        raise BadInput("No building is outlined in the data. Label some with polygons, rectangles or masks.")
    if unknown := set(map(plain_name, categories)) - names:
        raise BadInput(f"Nothing is labelled {min(unknown)!r}. Give --category one of {listed}.")
    if categories:
        return set(map(plain_name, categories))
    if wanted := names if len(names) == 1 else set(filter(is_building, names)):
        return wanted
    raise BadInput(f"The labels are {listed}. Say which of them are buildings, with --category.")


def _read_source(source: Path) -> list[Labelled]:
    if not source.exists():
        raise BadInput(f"There is no {source}. Give a COCO file, or a folder with COCO or LabelMe files.")
    files = [path for path in sorted(source.rglob("*")) if _is_json(path)] if source.is_dir() else [source]
    if pictures := [picture for path in files for picture in _read_file(path)]:
        return pictures
    raise BadInput(f"{source} holds no labelled pictures. Give COCO's instances or LabelMe's files, as JSON.")


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.name.startswith(".") and path.is_file()


def _document(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not JSON ({error}). Save it again in UTF-8, or move it away.") from error


def _read_file(path: Path) -> list[Labelled]:
    document = _document(path)
    try:
        if isinstance(document, dict) and "shapes" in document:
            return _in_pixels([_from_labelme(document, path)], path)
        if isinstance(document, dict) and "annotations" in document:
            return _in_pixels(list(_from_coco(document, path)), path)
        return []
    except KeyError as error:
        raise BadInput(f"{path} lacks {error} where its format needs it. Export the labels again.") from error
    except (AttributeError, IndexError, OSError, OverflowError, TypeError, ValueError) as error:
        raise BadInput(f"{path} has a label that is not well formed ({error}). Export the labels again.") from error


def _in_pixels(pictures: list[Labelled], path: Path) -> list[Labelled]:
    """Shares of the picture, or a map's coordinates, would train on pictures with no building marked."""
    pairs = [(label.shape, each.size_px) for each in pictures for label in each.labels]
    if pairs and all(max(shape.bounds) < 2 for shape, _ in pairs):
        raise BadInput(f"The labels in {path} are in shares of the picture, from 0 to 1. Export them in pixels.")
    if pairs and all(size_px and shape.disjoint(shapely.box(0, 0, *size_px)) for shape, size_px in pairs):
        raise BadInput(f"Every label in {path} lies outside its picture. Export them in pixels from its top left.")
    return pictures


def _from_labelme(document: dict[str, Any], path: Path) -> Labelled:
    labels, size_px = labelme_labels(document["shapes"]), _size_px(document, "imageWidth", "imageHeight")
    if document.get("imageData"):
        base64.b64decode(document["imageData"])  # Fails now, with the file's name, if it is to fail.
        return Labelled(path, labels, size_px, is_embedded=True)
    return Labelled(_picture(document["imagePath"], path), labels, size_px)


def _from_coco(document: dict[str, Any], path: Path) -> Iterator[Labelled]:
    names = {_id(category["id"]): category["name"] for category in document.get("categories") or ()}
    files = Counter(number for number, _ in {(_id(each["id"]), each["file_name"]) for each in document["images"]})
    if shared := [number for number, count in files.items() if count > 1]:
        raise BadInput(f"Several pictures in {path} have the id {min(shared)!r:.40}. Give each its own.")
    annotations = defaultdict(list)
    for annotation in document["annotations"]:
        annotations[_id(annotation["image_id"])].append(annotation)
    if annotations and files.keys().isdisjoint(annotations):
        raise BadInput(f"No `image_id` in {path} is the `id` of one of its pictures. Export the labels again.")
    for image in document["images"]:
        scale = None if image.get("metres_per_pixel") is None else float(image["metres_per_pixel"])
        if scale is not None and not 0 < scale < math.inf:
            raise ValueError(f"metres_per_pixel is {scale}")
        size_px, labels = _size_px(image, "width", "height"), []
        for annotation in annotations[_id(image["id"])]:
            category = _id(annotation.get("category_id"))
            labels.append(coco_label(annotation, names.get(category, category), size_px))
        yield Labelled(_picture(image["file_name"], path), tuple(filter(None, labels)), size_px, scale)


def _id(written: object) -> str:
    """A table that was saved as JSON may give 7 as 7.0."""
    return str(written).removesuffix(".0")


def _size_px(record: dict[str, Any], width: str, height: str) -> tuple[int, int] | None:
    if record.get(width) and record.get(height):
        return int(float(record[width])), int(float(record[height]))
    return None


def _picture(name: str, labels: Path) -> Path:
    """Looks where the common tools put pictures. The name may be a path on the machine that made the labels."""
    written, here = PureWindowsPath(name), labels.parent
    split, above = labels.stem.rpartition("_")[2], Path(os.path.abspath(here)).parent  # noqa: PTH100
    folders = here, here / "images", here / "data", above / "images", above / split, above / "images" / split, above
    for relative in (written.as_posix(), written.name):
        for folder in folders:
            if (folder / relative).is_file():
                return folder / relative
    raise BadInput(f"{labels} labels the picture {name!r:.200}, which is not there. Put it beside that file.")
