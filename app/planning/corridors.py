"""The corridor that a depth picture shows, if it shows one. Places and directions on the level are complex numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.geometry.arrays import Floats
from app.geometry.camera import Camera
from app.geometry.pose import Pose, camera_yaw_rad

Places = NDArray[np.complex128]

REACH_M = 11.0  # Depth further off is too rough to read.
WIDTHS_M = (1.2, 6.0)  # Narrower is a slit, and wider is open ground.

_BEARINGS_RAD = np.radians(np.arange(-45, 45.1, 0.5))
_ELEVATIONS_RAD = np.radians(np.arange(-3, 3.1, 0.75))  # From 1 m up, the lowest meets the ground beyond reach.
_CHORD = 6  # Bearings.
_SQUARE_RAD = math.radians(7)  # How far a wall may seem to be out of square.
_AXES_RAD = np.radians(np.arange(-45, 45, 1.0))
_ALONG_RAD = math.radians(25)
_AHEAD_RAD = math.radians(2)
_LEAST_WALL_M, _LEAST_CHORDS = 0.3, 4
_ON_WALL = 0.1  # Of its distance.
_RECALLED_M, _SAME_AXIS_RAD = 7.0, math.radians(20)


@dataclass(frozen=True)
class Corridor:
    eye_m: complex
    axis: complex  # Of length 1, the way that the camera looks.
    left_m: float  # From the eye to the wall.
    right_m: float

    @property
    def width_m(self) -> float:
        return self.left_m + self.right_m

    def centre_m(self, ahead_m: float) -> complex:
        return self.eye_m + self.axis * complex(ahead_m, (self.left_m - self.right_m) / 2)

    def local_m(self, place_m: complex) -> complex:
        """Ahead of the eye, and to its left."""
        return (place_m - self.eye_m) / self.axis

    def holds(self, place_m: complex) -> bool:
        return -self.right_m < self.local_m(place_m).imag < self.left_m


@dataclass(frozen=True, eq=False)
class CorridorView:
    corridor: Corridor
    scan_m: Places  # Ahead and to the left, from the picture's right edge to its left.
    end_m: float  # How far it is open straight ahead.
    walls_seen: int  # The others are recalled.


def level_scan_m(camera: Camera, mission_from_camera: Pose, depth_m: Floats) -> Places:
    """What a level laser scanner at the camera would give: offsets from it, right to left, where there is depth."""
    level = np.exp(1j * (camera_yaw_rad(mission_from_camera) + _BEARINGS_RAD))
    rays = np.stack(np.broadcast_arrays(level.real, level.imag, np.tan(_ELEVATIONS_RAD)[:, None]), axis=-1)
    rays = rays @ mission_from_camera.rotation
    camera = camera.resized(*depth_m.shape[::-1])
    # Far outside the picture, a lens model may fold back into it.
    near_axis = (
        np.linalg.norm(rays[..., :2], axis=-1) < rays[..., 2] * math.hypot(camera.cx, camera.cy) / camera.fx * 1.3
    )
    pixels = np.round(camera.project(np.where(near_axis[..., None], rays, 1.0))).astype(int)
    inside = near_axis & camera.contains(pixels)
    ranges_m = np.zeros(inside.shape)
    ranges_m[inside] = np.minimum(depth_m[pixels[inside, 1], pixels[inside, 0]] / rays[inside, 2], 10 * REACH_M)
    ranges_m = np.sort(np.where(ranges_m > 0, ranges_m, np.inf), axis=0)
    counts = np.isfinite(ranges_m).sum(axis=0)
    known = np.flatnonzero(counts > len(_ELEVATIONS_RAD) // 3)
    return level[known] * ranges_m[counts[known] // 2, known]


def view_corridor(eye_m: complex, yaw_rad: float, scan_m: Places, known: Sequence[Corridor]) -> CorridorView | None:
    """Near a junction a side wall has left the picture, or both. They are then taken from the `known` corridors."""
    if len(scan_m) <= _CHORD or (axis := _axis(scan_m, yaw_rad)) is None:
        return None
    scan_m = scan_m / axis
    if not (ahead := np.abs(np.angle(scan_m)) < _AHEAD_RAD).any():
        return None
    end_m = float(np.median(scan_m[ahead].real))
    seen_m = _wall_m(scan_m, end_m), _wall_m(scan_m.conj(), end_m)
    walls_m = _both_walls_m(seen_m, eye_m, axis, [each for each in known if abs(each.eye_m - eye_m) < _RECALLED_M])
    if walls_m is None or min(walls_m) <= 0 or not WIDTHS_M[0] <= sum(walls_m) <= WIDTHS_M[1]:
        return None
    return CorridorView(Corridor(eye_m, axis, *walls_m), scan_m, end_m, 2 - seen_m.count(None))


def _both_walls_m(
    seen_m: tuple[float | None, float | None], eye_m: complex, axis: complex, near: Sequence[Corridor]
) -> tuple[float, float] | None:
    left_m, right_m = seen_m
    if left_m is not None and right_m is not None:
        return left_m, right_m
    if near and left_m is not None:  # The corridors of one building are about as wide as each other.
        return left_m, near[0].width_m - left_m
    if near and right_m is not None:
        return near[0].width_m - right_m, right_m
    for same in near:
        if abs(axis - same.axis) < _SAME_AXIS_RAD and same.holds(eye_m):
            return same.left_m - same.local_m(eye_m).imag, same.right_m + same.local_m(eye_m).imag
    return None


def _axis(scan_m: Places, yaw_rad: float) -> complex | None:
    """The direction nearest the camera's that most walls run along or square to."""
    within = np.abs(scan_m) < REACH_M
    chords = (scan_m[_CHORD:] - scan_m[:-_CHORD])[within[_CHORD:] & within[:-_CHORD]]
    if len(chords) < _LEAST_CHORDS:
        return None
    off_rad = np.angle(np.exp(4j * (np.angle(chords) - yaw_rad - _AXES_RAD[:, None]))) / 4
    best = np.exp(-((off_rad / _SQUARE_RAD) ** 2) / 2).sum(axis=1).argmax()
    return complex(np.exp(1j * (yaw_rad + _AXES_RAD[best])))


def _wall_m(scan_m: Places, end_m: float) -> float | None:
    """How far to the left a wall runs along the axis."""
    chords, middles_m = scan_m[_CHORD:] - scan_m[:-_CHORD], (scan_m[_CHORD:] + scan_m[:-_CHORD]) / 2
    along = np.abs(chords.imag) < math.tan(_ALONG_RAD) * np.abs(chords.real)
    middles_m = middles_m[along & (middles_m.imag > 0) & (middles_m.real < min(end_m, REACH_M))]
    if len(middles_m) < _LEAST_CHORDS:
        return None
    together = np.abs(middles_m.imag / middles_m.imag[:, None] - 1) < _ON_WALL
    wall_m = middles_m[together[together.sum(axis=1).argmax()]]
    if len(wall_m) < _LEAST_CHORDS or np.ptp(wall_m.real) < _LEAST_WALL_M:
        return None
    return float(np.median(wall_m.imag))
