"""Cuts a picture into overlapping tiles, and joins what is found in them so that no building is cut or doubled."""

import math
from collections.abc import Iterable, Sequence
from itertools import compress, product

import numpy as np
import shapely

from app.formats.aerial.photo import Aerial, Window
from app.geometry.arrays import Floats, Image
from app.geometry.buildings import Building
from app.perception.building_outlines import united, without_overlaps

_LEAST_AGREEMENT = 0.2  # Of two confidences. A stray guess must not swallow a sure building.
_SAME = 0.6  # Of the smaller of two pieces, as far as both their tiles see it: so much lies in the other.


def tile_windows(size_px: tuple[int, int], tile_px: Floats, overlap_share: float) -> list[Window]:
    """Row by row. All are equally large, and at most `tile_px` wide and high."""
    columns, rows = (_spans(length, most, overlap_share * most) for length, most in zip(size_px, tile_px, strict=True))
    return [(left, top, right, bottom) for (top, bottom), (left, right) in product(rows, columns)]


def read_tile(aerial: Aerial, window: Window, zoom: Floats) -> Image:
    width, height = np.maximum(np.round(np.subtract(window[2:], window[:2]) * zoom), 1).astype(int).tolist()
    return aerial.read(window, (width, height))


def _spans(length: int, most: float, overlap: float) -> list[tuple[int, int]]:
    count = max(math.ceil((length - overlap) / (most - overlap)), 1)
    span = min(math.ceil((length + (count - 1) * overlap) / count), length)
    return [(start, start + span) for start in np.linspace(0, length - span, count).round().astype(int).tolist()]


def joined(windows: Sequence[Window], found: Iterable[Sequence[Building]], edge_px: float) -> list[Building]:
    """`found` has each tile's buildings, in the picture's pixels. One within `edge_px` of a seam may be cut by it.

    A cut piece gives way to a tile that sees all round it. The pieces of a building that no tile sees whole are united.
    """
    tile_of: list[int] = []
    pieces: list[Building] = []
    for tile, buildings in enumerate(found):
        tile_of += [tile] * len(buildings)
        pieces += buildings
    if len(windows) == 1 or not pieces:
        return pieces
    outlines = np.array([piece.outline for piece in pieces])
    is_cut = ~shapely.covers(_insides(windows, edge_px)[tile_of], outlines)
    seen_whole, _ = shapely.STRtree(_insides(windows, 3 * edge_px)).query(outlines, "covered_by")
    is_kept = ~(is_cut & np.isin(np.arange(len(pieces)), seen_whole))
    pieces, outlines, tiles = list(compress(pieces, is_kept)), outlines[is_kept], np.array(tile_of)[is_kept]
    first, second = pairs = shapely.STRtree(outlines).query(outlines, "intersects")
    confidences = np.array([piece.confidence for piece in pieces])[pairs]
    agree = confidences.min(axis=0) >= _LEAST_AGREEMENT * confidences.max(axis=0)
    first, second = pairs[:, agree & is_cut[is_kept][first] & (tiles[first] != tiles[second])]
    frames = shapely.box(*np.transpose(windows))
    seen_by_both = np.minimum(
        shapely.area(shapely.intersection(outlines[first], frames[tiles[second]])),
        shapely.area(shapely.intersection(outlines[second], frames[tiles[first]])),
    )
    same = shapely.area(shapely.intersection(outlines[first], outlines[second])) > _SAME * seen_by_both
    return without_overlaps(united(pieces, first[same], second[same]))


def _insides(windows: Sequence[Window], margin_px: float) -> np.ndarray:
    """Each tile without a margin along its seams. The picture's own edges are no seams."""
    sides = np.array(windows, float)
    is_seam = sides != [*sides[:, :2].min(axis=0), *sides[:, 2:].max(axis=0)]
    return np.asarray(shapely.box(*(sides + np.where(is_seam, margin_px, -margin_px) * [1, 1, -1, -1]).T))
