"""Free, occupied and unknown space, as voxels round the fence."""

from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from app.geometry.arrays import Floats, Mask
from app.geometry.flight_plan import FlightPlan
from app.geometry.goto_plan import GotoPlan
from app.mapping.sight import Sight
from app.mapping.space.columns import ColumnReader
from app.mapping.space.evidence import REACH_M, Source, carve, forget_hints, strike
from app.mapping.space.ground import BLOCK_CELLS, find_ground_m
from app.messages import SpaceMap

BEYOND_FENCE_M = 1.5  # What stands just outside the fence can still be hit.
_CELL_M = 0.2
_OVER_CEILING_M = 1.6
_MAX_FALL = 0.18  # The ground may slope away by 10 degrees,
_MAX_DROP_M = 6.0  # down to this.
# Flying straight at a wall measures it thick from afar. A Go to faces its way, so it measures all of it again.
_HINTS_FROM_M, _HINT_OVERLAP_M = 5.5, 0.3
_SPECK_SHARE, _SPECK_STEP = 0.003, 1.3  # Of the picture, and the change of depth that parts two surfaces.


class State(IntEnum):
    UNKNOWN = 0
    FREE = 1
    OCCUPIED = 2


class Space:
    """Voxel (i, j, k) starts at `origin_m + cell_m * (i, j, k)`."""

    def __init__(self, plan: FlightPlan) -> None:
        self.cell_m = _CELL_M
        bounds_m = np.reshape(plan.mapped_m.buffer(BEYOND_FENCE_M).bounds, (2, 2))
        self._base_m = np.append(plan.base_m.coords[0], 0.0)
        drop_m = min(_MAX_FALL * float(np.abs(bounds_m - self._base_m[:2]).max()), _MAX_DROP_M)
        self.origin_m: Floats = np.floor(np.append(bounds_m[0], -drop_m) / _CELL_M) * _CELL_M
        cells = (np.append(bounds_m[1], plan.top_m + _OVER_CEILING_M) - self.origin_m) / _CELL_M
        multiples = np.array([BLOCK_CELLS, BLOCK_CELLS, 1])
        shape = tuple((np.ceil(cells / multiples).astype(int) * multiples).tolist())
        self._evidence, self._heights_m = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        self._reader = ColumnReader(plan, self.origin_m, _CELL_M, shape[:2])
        self._hints_from_m = _HINTS_FROM_M if isinstance(plan, GotoPlan) else REACH_M
        self._ground_m: Floats | None = None
        self._awaits_start = plan.is_ferried

    def add(self, sight: Sight) -> None:
        camera, pose = sight.camera, sight.mission_from_camera
        if not np.isfinite(pose.matrix).all():
            return
        if self._awaits_start:
            self._reader.presume_clear_round(pose.translation[:2])
            self._awaits_start = False
        eye_m, rotation = pose.translation - self.origin_m, np.array(pose.rotation, float, order="C")
        lens = np.array([camera.fx, camera.fy, camera.cx, camera.cy], float)
        depth_m = np.array(sight.depth_m, np.float32, order="C")
        clear_m = np.fmax(sight.clear_m, 0, dtype=np.float32, order="C")
        np.minimum(np.where(clear_m > 0, clear_m, np.inf), depth_m, out=clear_m, where=depth_m > 0)
        grid, view = (self._evidence, self._heights_m, _CELL_M), (eye_m, rotation, lens)
        takes_hints = self._hints_from_m < REACH_M and depth_m.any()
        if takes_hints:
            forget_hints(self._evidence, self.origin_m, _CELL_M, sight, self._hints_from_m - _HINT_OVERLAP_M)
        carve(self._evidence, _CELL_M, *view, clear_m, False)
        if takes_hints:
            specks_m = depth_m * _specks(depth_m)
            depth_m -= specks_m
            strike(*grid, *view, specks_m, self._hints_from_m, Source.SPECKS)
        strike(*grid, *view, depth_m, self._hints_from_m, Source.SURFACES)
        if sight.guess is not None:
            guessed_m = np.fmax(sight.guess.clear_m, clear_m, dtype=np.float32, order="C")
            carve(self._evidence, _CELL_M, *view, guessed_m, True)
            strike(*grid, *view, np.array(sight.guess.wall_m, np.float32, order="C"), REACH_M, Source.GUESSES)
        self._ground_m = None

    def states(self) -> NDArray[np.uint8]:
        """A `State` for each voxel, as seen, with nothing presumed. The ground is occupied too."""
        occupied, free = (self._evidence > 0).view(np.uint8), (self._evidence < 0).view(np.uint8)
        return occupied * np.uint8(State.OCCUPIED) + free * np.uint8(State.FREE)

    def ground_m(self) -> Floats:
        """The z of the ground in each column, measured or carried over from nearby."""
        if self._ground_m is None:
            self._ground_m = find_ground_m(self._evidence, self._heights_m, self.origin_m - self._base_m, _CELL_M)
        return self._ground_m

    def columns(self, stamp_s: float, correction: int) -> SpaceMap:
        ground_m = self.ground_m()
        heights_m = self._reader.read(self._evidence, self._heights_m, ground_m)
        return SpaceMap(stamp_s, correction, self.origin_m[:2], _CELL_M, ground_m, *heights_m)


def _specks(depth_m: Floats) -> Mask:
    """Small islands of depth. Two maps from one climb repeat each other's false match on an upright edge."""
    nearest_m = cv2.erode(np.where(depth_m > 0, depth_m, np.float32(REACH_M**2)), np.ones((3, 3), np.uint8))
    surfaces = (depth_m > 0) & (depth_m < _SPECK_STEP * nearest_m)
    _, islands, sizes, _ = cv2.connectedComponentsWithStats(surfaces.astype(np.uint8))
    return surfaces & (sizes[np.asarray(islands, np.int32), cv2.CC_STAT_AREA] < _SPECK_SHARE * depth_m.size)
