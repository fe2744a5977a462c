"""The lines and areas of a drawing, from a mesh in the view's own axes: x right, y up, z towards the eye."""

import numpy as np
import rasterio.features
import shapely
import trimesh

from app.geometry.arrays import Floats, Mask

# On paper.
_TOLERANCE_MM = 0.1
_SHORTEST_MM, _SMALLEST_MM2 = 1.5, 6.0
_JOIN_MM = 1e-3


def outlines(triangles: Floats, mm_per_unit: float) -> tuple[Floats, ...]:
    """The exact edge of what the triangles cover, so that a corner of the drawing is a corner of the model."""
    shapes = shapely.polygons(triangles[..., :2])
    covered = shapely.union_all(shapes[shapely.area(shapes) > (_JOIN_MM / mm_per_unit) ** 2])
    rings = shapely.get_rings(shapely.get_parts(covered))
    return _simplified(rings[shapely.area(shapely.polygons(rings)) * mm_per_unit**2 > _SMALLEST_MM2], mm_per_unit)


def cut_lines(mesh: trimesh.Trimesh, depth: float, mm_per_unit: float) -> tuple[Floats, ...]:
    """Where the mesh meets the plane z = depth, joined into as few lines as can be."""
    segments = trimesh.intersections.mesh_plane(mesh, (0.0, 0.0, 1.0), (0.0, 0.0, depth))
    step = _JOIN_MM / mm_per_unit
    pieces = shapely.linestrings(np.round(np.asarray(segments)[..., :2] / step) * step)
    lines = shapely.get_parts(shapely.line_merge(shapely.MultiLineString(list(pieces))))
    return _simplified(lines[shapely.length(lines) * mm_per_unit > _SHORTEST_MM], mm_per_unit)


def areas_of(mask: Mask, top_left: Floats, pixel: float, mm_per_unit: float) -> tuple[shapely.Polygon, ...]:
    """The patches of a picture's mask, without specks."""
    fewest = int(min(_SMALLEST_MM2 / (pixel * mm_per_unit) ** 2, mask.size - 1))
    patches = rasterio.features.sieve(mask.astype(np.uint8), fewest) if mask.any() else mask.astype(np.uint8)
    placing = rasterio.Affine(pixel, 0, top_left[0], 0, -pixel, top_left[1])
    found = rasterio.features.shapes(patches, mask=patches > 0, transform=placing)
    return tuple(shapely.geometry.shape(patch).simplify(1.5 * pixel) for patch, _ in found)


def _simplified(lines: np.ndarray, mm_per_unit: float) -> tuple[Floats, ...]:
    return tuple(map(shapely.get_coordinates, shapely.simplify(lines, _TOLERANCE_MM / mm_per_unit)))
