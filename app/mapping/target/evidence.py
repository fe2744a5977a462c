"""What sights have shown in and near a region: which voxels they saw through, and how well they saw the others."""

import math

import numpy as np
from numba import njit

from app.geometry.arrays import Floats, Ints, Mask
from app.mapping.sight import Sight

# A voxel has a record for each of its six sides, numbered 2 * axis + (1 if it faces up that axis).
NORMAL, WORTH, GOOD_VIEWS, _LAST_SIGHT = slice(0, 3), 3, 4, 5
GOOD_STANDOFFS, GOOD_FACING = 1.7, 0.3  # A good view is no further off than this, and no more aslant (a cosine).

_WIDTH_PX = 104  # A sight is thinned to about this.
_AGREEING_SIGHTS = 2  # One wrong depth must neither bore into a wall nor stand in the air.
_FREE_PER_HIT = 4  # What is seen through so much more often than it is hit was a floater, or has walked away.
_NORMAL_SPAN_M = 0.09
_STEEPEST = 7.0  # Depth gained for each unit sideways. A steeper step crosses an edge.
_SIDE_COSINE = 0.42
_USELESS_FACING = 0.15
_USELESS_STANDOFFS = 3.5

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class Evidence:
    """Voxel (i, j, k) starts at `origin_m + cell_m * (i, j, k)`. Each that was ever hit has a row in the tables."""

    def __init__(self, origin_m: Floats, shape: tuple[int, int, int], cell_m: float, standoff_m: float) -> None:
        self.origin_m, self.cell_m, self.standoff_m = origin_m.astype(float), cell_m, standoff_m
        self.rows = np.full(shape, -1, np.int32)
        self._passes = np.zeros(shape, np.uint8)
        self._count = 0
        self._hits = np.zeros((0, 5), np.int32)  # The voxel, the sights that hit it, and the last of them.
        self._sums = np.zeros((0, 4))  # Of the points in it, and their number.
        self.sides = np.zeros((0, 6, 6), np.float32)
        self._sights = 0

    def add(self, sight: Sight) -> None:
        step = max(1, round(sight.camera.width / _WIDTH_PX))
        camera, pose = sight.camera, sight.mission_from_camera
        lens = np.array([camera.fx, camera.fy, camera.cx, camera.cy]) / step
        depth_m, clear_m = (_cleaned(each[::step, ::step]) for each in (sight.depth_m, sight.clear_m))
        rotation, eye_m = np.array(pose.rotation, float, order="C"), pose.translation - self.origin_m
        self._make_room(depth_m.size)
        self._sights += 1
        points_m, normals = _oriented_points(depth_m, lens, rotation)
        tables = self.rows, self._hits, self._sums, self.sides
        self._count = _record(
            points_m, normals, eye_m, self.cell_m, self.standoff_m, self._sights, self._count, *tables
        )
        reach_m = np.where(depth_m > 0, depth_m, clear_m)
        _carve(reach_m, lens, rotation, eye_m, self.cell_m, self._sights, self.rows, self._hits, self._passes)

    def surface(self) -> tuple[Ints, Floats]:
        """The voxels that hold a surface, and where it lies in each."""
        voxels, hits = self._hits[: self._count, :3], self._hits[: self._count, 3]
        passes = self._passes[tuple(voxels.T)]
        held = np.flatnonzero((hits * _FREE_PER_HIT > passes) & (hits >= min(_AGREEING_SIGHTS, self._sights)))
        return voxels[held], self.points_m(held)

    def points_m(self, rows: Ints) -> Floats:
        return self.origin_m + self._sums[rows, :3] / self._sums[rows, 3:]

    def seen_through(self, window: tuple[slice | Ints, ...]) -> Mask:
        """A voxel that holds a surface may be among these."""
        return self._passes[window] >= min(_AGREEING_SIGHTS, self._sights)

    def centres_m(self, axis: int) -> Floats:
        return self.origin_m[axis] + self.cell_m * (np.arange(self.rows.shape[axis]) + 0.5)

    def _make_room(self, rows: int) -> None:
        if self._count + rows > len(self._hits):
            more = len(self._hits) + rows
            self._hits = np.pad(self._hits, ((0, more), (0, 0)))
            self._sums = np.pad(self._sums, ((0, more), (0, 0)))
            self.sides = np.pad(self.sides, ((0, more), (0, 0), (0, 0)))


def _cleaned(depth_m: Floats) -> Floats:
    return np.where(depth_m > 0, np.minimum(depth_m, 1e3), 0).astype(np.float32, order="C")


@compiled
def _oriented_points(depth: Floats, lens: Floats, rotation: Floats) -> tuple[Floats, Floats]:
    """From the eye, along the mission's axes. What is too thin to have a normal is taken to face the eye."""
    fx, fy, cx, cy = lens[0], lens[1], lens[2], lens[3]
    points, normals, count = np.empty((depth.size, 3)), np.empty((depth.size, 3)), 0
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            z = depth[y, x]
            if z > 0:
                span = max(1, min(4, int(_NORMAL_SPAN_M * fx / z + 0.5)))
                right, down = (x - cx) / fx, (y - cy) / fy
                # On a plane, inverse depth is linear in the pixel, and its terms are the plane's normal.
                nx, ny = _inverse_slope(depth, y, x, 0, span, fx), _inverse_slope(depth, y, x, span, 0, fy)
                nz = 1 / z - nx * right - ny * down
                length = math.sqrt(nx * nx + ny * ny + nz * nz)
                for axis in range(3):
                    a, b, c = rotation[axis, 0], rotation[axis, 1], rotation[axis, 2]
                    points[count, axis] = z * (a * right + b * down + c)
                    normals[count, axis] = -(a * nx + b * ny + c * nz) / length
                count += 1
    return points[:count], normals[:count]


@compiled
def _inverse_slope(depth: Floats, y: int, x: int, down: int, right: int, focal_px: float) -> float:
    here, span = depth[y, x], (down + right) / focal_px
    total, count = 0.0, 0
    for sign in (-1, 1):
        row, column = y + sign * down, x + sign * right
        if 0 <= row < depth.shape[0] and 0 <= column < depth.shape[1]:
            there = depth[row, column]
            if there > 0 and abs(there - here) < _STEEPEST * span * here:
                total += sign * (1 / there - 1 / here) / span
                count += 1
    return total / max(count, 1)


@compiled
def _record(
    points: Floats,
    normals: Floats,
    eye: Floats,
    cell: float,
    standoff: float,
    sight: int,
    count: int,
    rows: Ints,
    hits: Ints,
    sums: Floats,
    sides: Floats,
) -> int:
    for point in range(len(points)):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        i, j, k = math.floor((eye[0] + x) / cell), math.floor((eye[1] + y) / cell), math.floor((eye[2] + z) / cell)
        if not (0 <= i < rows.shape[0] and 0 <= j < rows.shape[1] and 0 <= k < rows.shape[2]):
            continue
        if rows[i, j, k] < 0:
            rows[i, j, k] = count
            hits[count, 0], hits[count, 1], hits[count, 2] = i, j, k
            count += 1
        row = rows[i, j, k]
        hits[row, 3] += hits[row, 4] != sight
        hits[row, 4] = sight
        sums[row, 3] += 1
        distance = math.sqrt(x * x + y * y + z * z)
        facing = -(normals[point, 0] * x + normals[point, 1] * y + normals[point, 2] * z) / distance
        squareness = (facing - _USELESS_FACING) / (GOOD_FACING - _USELESS_FACING)
        nearness = (_USELESS_STANDOFFS - distance / standoff) / (_USELESS_STANDOFFS - GOOD_STANDOFFS)
        worth = max(0.0, min(squareness, 1.0)) * max(0.0, min(nearness, 1.0))
        for axis in range(3):
            sums[row, axis] += eye[axis] + points[point, axis]
            side = 2 * axis + (normals[point, axis] > 0)
            if abs(normals[point, axis]) > _SIDE_COSINE:
                for part in range(3):
                    sides[row, side, part] += normals[point, part]
                if sides[row, side, _LAST_SIGHT] != sight:
                    sides[row, side, _LAST_SIGHT] = sight
                    sides[row, side, WORTH] += worth
                    sides[row, side, GOOD_VIEWS] += worth >= 1
    return count


@compiled
def _carve(
    reach: Floats,
    lens: Floats,
    rotation: Floats,
    eye: Floats,
    cell: float,
    sight: int,
    rows: Ints,
    hits: Ints,
    passes: Ints,
) -> None:
    """Counts the sight for each voxel whose centre it saw past, unless it also hit that voxel."""
    fx, fy, cx, cy = lens[0], lens[1], lens[2] + 0.5, lens[3] + 0.5
    height, width = reach.shape
    rise_x, rise_y, rise_z = cell * rotation[2, 0], cell * rotation[2, 1], cell * rotation[2, 2]
    for i in range(passes.shape[0]):
        for j in range(passes.shape[1]):
            a, b, c = (i + 0.5) * cell - eye[0], (j + 0.5) * cell - eye[1], 0.5 * cell - eye[2]
            foot_x = rotation[0, 0] * a + rotation[1, 0] * b + rotation[2, 0] * c
            foot_y = rotation[0, 1] * a + rotation[1, 1] * b + rotation[2, 1] * c
            foot_z = rotation[0, 2] * a + rotation[1, 2] * b + rotation[2, 2] * c
            for k in range(passes.shape[2]):
                z = foot_z + k * rise_z
                across, down = fx * (foot_x + k * rise_x) + cx * z, fy * (foot_y + k * rise_y) + cy * z
                if 0 < across < width * z and 0 < down < height * z:
                    seen = reach[min(int(down / z), height - 1), min(int(across / z), width - 1)]
                    if seen > z + cell / 2 and passes[i, j, k] < 255:
                        row = rows[i, j, k]
                        passes[i, j, k] += row < 0 or hits[row, 4] != sight
