"""Labelled pictures at one scale, in pieces that are kept on the disk, so that a data set of any size fits."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from itertools import count
from pathlib import Path

import numpy as np
import rasterio.features
import shapely

from app.errors import BadInput
from app.formats.aerial.photo import Window
from app.formats.aerial.picture import Aerial, open_aerial
from app.geometry.arrays import Floats, Image, Ints
from app.perception.building_tiles import read_tile, tile_windows
from app.training.buildings.label_shapes import Label
from app.training.buildings.labels import Labelled
from app.training.render_cache import save_array

DETAIL = 2  # A chip has so many pixels along each of the network's.
_CHIP_PX = 1536
GREY = 115


def chip(colours: Image, shapes: Sequence[shapely.Geometry], crowds: Sequence[shapely.Geometry] = ()) -> np.ndarray:
    """Each pixel's colour, and the number of its building or 0. Crowds are painted out: they are neither."""
    size = colours.shape[:2]
    numbers = _numbered(sorted(shapes, key=lambda shape: -shape.area), size)
    colours = np.where(((_numbered(crowds, size) > 0) & (numbers == 0))[..., None], GREY, colours)
    return np.array((colours, numbers), [("colour", np.uint8, colours.shape), ("building", np.uint16, size)])


def cut_chips(pictures: Sequence[Labelled], folder: Path, chip_metres_per_pixel: float) -> list[Path]:
    """Writes those that are not in `folder` yet. A chip's name changes with its picture, its labels and its scale."""
    folder.mkdir(exist_ok=True)
    paths = []
    for picture in pictures:
        with _opened(picture) as aerial:
            scale = picture.metres_per_pixel or aerial.metres_per_pixel or picture.guessed_metres_per_pixel
            zoom = scale / chip_metres_per_pixel
            zooms = zoom * np.array([aerial.pixel_aspect**0.5, aerial.pixel_aspect**-0.5])
            labels = [(label.shape.wkb, label.is_crowd) for label in picture.labels]
            stamp = str(picture.path.resolve()), picture.path.stat().st_mtime_ns, zoom, labels
            tree = shapely.STRtree([label.shape for label in picture.labels])
            for number, window in enumerate(tile_windows(aerial.size_px, _CHIP_PX / zooms, 0)):
                paths.append(path := folder / f"{sha256(repr(stamp).encode()).hexdigest()[:20]}-{number}.npy")
                if not path.exists():
                    near = [picture.labels[index] for index in sorted(tree.query(shapely.box(*window)))]
                    save_array(path, _cut(aerial, window, zooms, near))
    return paths


def _cut(aerial: Aerial, window: Window, zooms: Floats, labels: list[Label]) -> np.ndarray:
    colours, size_px = read_tile(aerial, window, zooms), np.subtract(window[2:], window[:2])
    height, width, _ = colours.shape
    shapes = shapely.transform(
        [each.shape for each in labels], lambda at: (at - window[:2]) / size_px * (width, height)
    )
    is_crowd = np.array([label.is_crowd for label in labels], bool)
    return chip(colours, list(shapes[~is_crowd]), list(shapes[is_crowd]))


@contextmanager
def _opened(picture: Labelled) -> Iterator[Aerial]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "embedded") if picture.is_embedded else picture.path
        if picture.is_embedded:
            path.write_bytes(picture.embedded())
        try:
            with open_aerial(path) as aerial:
                if picture.size_px not in (None, aerial.size_px):
                    raise BadInput(
                        "Upright it is {} x {} pixels, and its labels are for {} x {}. ".format(
                            *aerial.size_px, *picture.size_px or ()
                        )
                        + "Give the picture that was labelled."
                    )
                yield aerial
        except BadInput as error:
            raise BadInput(f"{picture.path}: {error}") from error


def _numbered(shapes: Sequence[shapely.Geometry], shape: tuple[int, ...]) -> Ints:
    if not shapes:
        return np.zeros(shape, np.uint16)
    return np.asarray(rasterio.features.rasterize(zip(shapes, count(1)), shape, dtype="uint16"))
