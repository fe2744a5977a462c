"""The subject that the cameras went round, if they did: where they stood, and which of its sides are open."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import Pose, level_camera
from app.missions.report.painter import Painter

_AIMED_COSINE = math.cos(math.radians(35))
_AIMED_SHARE = 0.7
_LEAST_SPREAD = 0.02  # Of the optical axes, as a variance in rad². Parallel ones meet nowhere.
_OVERHEAD_RAD = math.radians(75)
_SUBJECT_REACH = 0.6  # Of the cameras' distance. What lies further from the centre is background.
_UPRIGHT_NORMAL_Z = 0.7
_PROBED_FACES = 5000
_OPEN_SIDE_SHARE, _OPEN_TOP_SHARE = 0.4, 0.2
_OVER_THE_WALL_RAD = math.radians(65)


@dataclass(frozen=True, eq=False)
class Orbit:
    centre: Floats
    offsets: Floats  # From the centre to each camera that looks at it.

    @classmethod
    def find(cls, poses: list[Pose]) -> Orbit | None:
        """The centre is where the optical axes meet."""
        eyes, axes = np.array([pose.translation for pose in poses]), np.array([pose.rotation[:, 2] for pose in poses])
        across = np.eye(3) - axes[:, :, None] * axes[:, None, :]
        if np.linalg.eigvalsh(across.mean(axis=0))[0] < _LEAST_SPREAD:
            return None
        centre = np.linalg.solve(across.sum(axis=0), np.einsum("nij,nj->i", across, eyes))
        offsets = eyes - centre
        aimed = -np.sum(offsets * axes, axis=1) > _AIMED_COSINE * np.linalg.norm(offsets, axis=1)
        beside = _elevations_rad(offsets) < _OVERHEAD_RAD
        return cls(centre, offsets[aimed]) if np.mean(aimed) >= _AIMED_SHARE and np.any(aimed & beside) else None

    @property
    def gaps_rad(self) -> list[tuple[float, float]]:
        """The width and the middle bearing of each arc between neighbouring cameras, widest first."""
        beside = self.offsets[_elevations_rad(self.offsets) < _OVERHEAD_RAD]
        bearings_rad = np.sort(np.arctan2(beside[:, 1], beside[:, 0]))
        widths_rad = np.diff(bearings_rad, append=bearings_rad[0] + math.tau)
        return sorted(zip(widths_rad.tolist(), (bearings_rad + widths_rad / 2).tolist(), strict=True), reverse=True)

    @property
    def elevations_deg(self) -> tuple[float, float]:
        """Of the low and the high cameras. A brief climb or dip does not count."""
        low, high = np.degrees(np.percentile(_elevations_rad(self.offsets), [10, 90]))
        return float(low), float(high)

    def openings(self, painter: Painter, bearings_rad: list[float]) -> tuple[list[float], bool]:
        """The bearings at which the subject is open, and whether its top is.

        A look at a wall meets its back only through an opening: in the side if the look is level, or else in the top.
        """
        walls = self._walls(painter)
        if not len(walls):
            return [], False
        sides = [each for each in bearings_rad if self._unseen_share(painter, walls, each, 0.0) > _OPEN_SIDE_SHARE]
        over = [
            self._unseen_share(painter, walls, each, _OVER_THE_WALL_RAD) for each in bearings_rad if each not in sides
        ]
        return sides, bool(over) and float(np.median(over)) > _OPEN_TOP_SHARE

    @property
    def _range(self) -> float:
        return float(np.median(np.linalg.norm(self.offsets, axis=1)))

    def _walls(self, painter: Painter) -> Floats:
        """Points on the subject's steep faces, which leaves out the ground."""
        corners = np.asarray(painter.mesh.vertices)[painter.mesh.faces[:: len(painter.mesh.faces) // _PROBED_FACES + 1]]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        middles = corners.mean(axis=1)
        steep = np.abs(normals[:, 2]) < _UPRIGHT_NORMAL_Z * np.linalg.norm(normals, axis=1)
        return middles[steep & (np.linalg.norm(middles - self.centre, axis=1) < _SUBJECT_REACH * self._range)]

    def _unseen_share(self, painter: Painter, aims: Floats, bearing_rad: float, elevation_rad: float) -> float:
        inwards = level_camera(self.centre, bearing_rad + math.pi, elevation_rad).rotation[:, 2]
        hits = painter.cast(aims - (self._range + (aims - self.centre) @ inwards)[:, None] * inwards, inwards)
        return np.count_nonzero(~hits.measured | (hits.facing < 0)) / len(aims)


def _elevations_rad(offsets: Floats) -> Floats:
    return np.arctan2(offsets[:, 2], np.linalg.norm(offsets[:, :2], axis=1))
