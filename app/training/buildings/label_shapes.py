"""One labelled thing, from any of the shapes that COCO and LabelMe have."""

import base64
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import PIL.Image
import pycocotools.mask
import rasterio.features
import shapely
from shapely import Polygon

from app.formats.photo_pixels import MAX_MEGAPIXELS
from app.geometry.arrays import Floats, Mask

_BUILDING = re.compile(r"(?<![a-z])(?<!non.)(?<!not.)(?<!no.)(building|house|roof|rooftop|footprint)s?(?![a-z])")


@dataclass(frozen=True)
class Label:
    name: str  # As `plain_name` gives it.
    shape: shapely.Geometry  # In pixels, with the first pixel's corner at (0, 0).
    is_crowd: bool = False  # Many buildings under one outline.

    @property
    def area_px(self) -> float:
        return float(self.shape.area)


def plain_name(name: object) -> str:
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def is_building(name: str) -> bool:
    return bool(_BUILDING.search(name))


def coco_label(annotation: dict[str, Any], name: str, size_px: tuple[int, int] | None) -> Label | None:
    """One with a box and no segmentation is taken as that rectangle."""
    segmentation = annotation.get("segmentation")
    if not segmentation or segmentation == [[]]:
        corner, extent = _points(annotation["bbox"])
        parts = [shapely.box(*corner, *(corner + extent))]
    elif isinstance(segmentation, dict):
        height, width = segmentation["size"]
        if size_px not in (None, (width, height)):
            raise ValueError("a mask of {} x {} pixels is for a picture of {} x {}".format(width, height, *size_px))
        parts = list(_patches(_decoded(segmentation), np.zeros(2)))
    else:
        is_one_ring = all(np.shape(each) in ((), (2,)) for each in segmentation)  # Of numbers, or of corners.
        rings = [segmentation] if is_one_ring else segmentation
        parts = [_polygon(_points(ring)) for ring in rings]
    return _label(name, parts, bool(int(annotation.get("iscrowd") or 0)))


def labelme_labels(shapes: list[dict[str, Any]]) -> tuple[Label, ...]:
    """Shapes with one label and one group are parts of one thing. Points and lines are left out."""
    groups: defaultdict[Any, list[Any]] = defaultdict(list)
    for number, shape in enumerate(shapes):
        group = shape.get("group_id")
        groups[shape["label"], number if group in (None, "") else f"group {group}"] += _labelme_parts(shape)
    return tuple(filter(None, (_label(name, parts, is_crowd=False) for (name, _), parts in groups.items())))


def _labelme_parts(shape: dict[str, Any]) -> list[Polygon]:
    if not len(points := _points(shape["points"])):
        return []
    match shape.get("shape_type") or "polygon":
        case "polygon" | "rotation" | "oriented_rectangle":
            return [_polygon(points)]
        case "rectangle":
            return [shapely.box(*points.min(axis=0), *points.max(axis=0))]
        case "circle":
            return [shapely.Point(points[0]).buffer(np.linalg.norm(points[1] - points[0]))]
        case "mask":
            with PIL.Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"]) as mask:
                return list(_patches(np.asarray(mask.convert("L")) > 0, points.min(axis=0)))
    return []


def _label(name: str, parts: list[Polygon], is_crowd: bool) -> Label | None:
    shape = shapely.union_all(shapely.make_valid(parts, method="structure", keep_collapsed=False))
    return Label(plain_name(name), shape, is_crowd) if shape.area else None


def _points(numbers: Any) -> Floats:
    points = np.array(numbers, float).reshape(-1, 2)
    if not (abs(points) < 1e8).all():
        raise ValueError("a corner is no number")
    return points


def _polygon(points: Floats) -> Polygon:
    return Polygon(points if len(points) >= 3 else None)


def _decoded(rle: dict[str, Any]) -> Mask:
    height, width = rle["size"]
    if not 0 < height * width <= MAX_MEGAPIXELS * 1e6:
        raise ValueError(f"a mask is {width} x {height} pixels")
    if isinstance(rle["counts"], list):
        if sum(rle["counts"]) != height * width or min(rle["counts"]) < 0:
            raise ValueError("a mask's runs do not add up to its size")
        rle = pycocotools.mask.frPyObjects(rle, height, width)
    return np.asarray(pycocotools.mask.decode(rle) > 0)


def _patches(mask: Mask, corner_px: Floats) -> Iterator[Polygon]:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if len(rows):
        part = np.ascontiguousarray(mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
        shift = rasterio.Affine.translation(corner_px[0] + columns[0], corner_px[1] + rows[0])
        for patch, _ in rasterio.features.shapes(part.astype(np.uint8), part, transform=shift):
            yield shapely.geometry.shape(patch)
