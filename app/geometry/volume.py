"""The volume between an outline on the ground and the top of a mesh, as a surveyor measures a heap."""

import math

import numpy as np
import shapely
from scipy import ndimage

from app.errors import BadInput
from app.geometry.arrays import Floats
from app.geometry.measures import Figure, flatten

_CELLS = 256  # Along the outline's longer side.
_STEEPEST_BASE_RAD = math.radians(45)
_TESTS_AT_ONCE = 500_000
_GUESS_DOUBT = 0.3  # Of the volume under cells that have no surface.
_NOTABLE_SHARE = 0.02


def volume(points: Floats, triangles: Floats, point_doubt: float) -> Figure:
    """What lies under the base counts against what stands above it, so that a rough ground adds nothing."""
    plane_from_model, _ = flatten(points)
    normal = plane_from_model.rotation[2]
    footprint = shapely.Polygon(points[:, :2])
    if normal[2] < math.cos(_STEEPEST_BASE_RAD) or not footprint.is_valid:
        raise BadInput("The outline is too steep to be a base. Pick its points on the ground, round the thing.")
    low, cell = points[:, :2].min(axis=0), float(np.ptp(points[:, :2], axis=0).max()) / _CELLS
    x, y = np.moveaxis(low + cell * (np.indices((_CELLS, _CELLS)).transpose(1, 2, 0) + 0.5), -1, 0)
    inside = shapely.contains_xy(footprint, x, y)

    over_base = plane_from_model.apply(triangles)[..., 2] / normal[2]
    tops = _tops((triangles[..., :2] - low) / cell - 0.5, over_base)
    unseen = np.isinf(tops)
    if unseen[inside].all():
        raise BadInput("The model has no surface inside the outline. Pick its points round the thing.")
    tops = np.where(
        inside, tops[tuple(ndimage.distance_transform_edt(unseen, return_distances=False, return_indices=True))], 0.0
    )

    net = float(tops.sum()) * cell**2
    guessed = float(np.abs(tops[unseen]).sum()) * cell**2
    # The base and the top may each lie high or low as a whole, and each steep side further in or out.
    sides = float(np.hypot(*np.gradient(ndimage.gaussian_filter(tops, 1.0))).sum()) * cell
    level = footprint.area * math.sqrt(1 / len(points) + 1 / 4)
    deviation = math.hypot(point_doubt * level, point_doubt * sides / 2, _GUESS_DOUBT * guessed)
    return Figure(abs(net), deviation, _note(net, float(unseen[inside].mean())))


def _note(net: float, unseen_share: float) -> str | None:
    notes = ["It lies below its base."] * (net < 0)
    if unseen_share > _NOTABLE_SHARE:
        notes.append(f"{unseen_share * 100:.0f} % of the top was not seen, and takes the height of what is beside it.")
    return " ".join(notes) or None


def _tops(corners: Floats, heights: Floats) -> Floats:
    """The highest triangle over each cell, or minus infinity. `corners` are in cells, whose centres are whole."""
    first = np.ceil(corners.min(axis=1)).clip(0, _CELLS).astype(int)
    spans = (np.floor(corners.max(axis=1)).clip(-1, _CELLS - 1).astype(int) - first + 1).clip(0)
    edges = corners[:, 1:] - corners[:, :1]
    counts = spans.prod(axis=1) * (np.abs(np.linalg.det(edges)) > 1e-9)
    covering = np.flatnonzero(counts)
    tops = np.full((_CELLS, _CELLS), -np.inf)
    batches = np.cumsum(counts[covering]) // _TESTS_AT_ONCE
    for batch in np.split(covering, np.flatnonzero(np.diff(batches)) + 1):
        faces = np.repeat(batch, counts[batch])
        nth = np.arange(len(faces)) - np.repeat(np.cumsum(counts[batch]) - counts[batch], counts[batch])
        cells = first[faces] + np.column_stack(np.divmod(nth, spans[faces, 1]))
        inverses = np.repeat(np.linalg.inv(edges[batch]), counts[batch], axis=0)
        later = np.einsum("ni,nij->nj", cells - corners[faces, 0], inverses)
        shares = np.column_stack([1 - later.sum(axis=1), later])
        met = (shares >= -1e-9).all(axis=1)
        np.maximum.at(tops, tuple(cells[met].T), np.sum(shares * heights[faces], axis=1)[met])
    return tops
