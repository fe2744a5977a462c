"""Which photos see a point of the model, and where in each. Plain NumPy, so that the station may ask."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
import trimesh

from app.errors import BadInput, Conflict
from app.formats.mission.edits import Edits
from app.formats.mission.result_files import MESH_FILE, read_mesh
from app.geometry.arrays import Floats
from app.messages import Keyframe, Vector3
from app.missions.review.stored_map import file_stamp, stored_map

CLEARANCE_SHARE = 0.005  # Of a line of sight. The surface's own roughness, so near the point, hides nothing.
_LEAST_FACING = 0.1  # The cosine of 84 degrees.
_ON_SURFACE_SHARE = 0.01  # Of the model's diagonal.
_EDGE_WORTH = 0.7  # Of a picture's edge, against its middle.


@dataclass(frozen=True)
class Sighting:
    number: int
    name: str
    pixel: tuple[float, float]
    size: tuple[int, int]
    distance: float  # In the edited model's units.


def sightings(folder: Path, point: Vector3, most: int) -> list[Sighting]:
    """The best first. `point` is in the edited model's frame. What a crop took away still hides what it hid."""
    if not (folder / MESH_FILE).is_file():
        raise Conflict("This mission has no finished model. Wait for it, or see why it failed.")
    factor, sparse = Edits.load(folder).factor, stored_map(folder)
    if sparse is None:
        return []
    surface, place = _surface(folder / MESH_FILE, file_stamp(folder / MESH_FILE)), np.array(point) / factor
    normal = surface.normal_at(place)
    framings = [frame_points(keyframe, place[None], normal[None]) for keyframe in sparse.keyframes]
    ranked = sorted(((float(worth[0]), n) for n, (_, worth) in enumerate(framings) if worth[0] > 0), reverse=True)

    def unhidden() -> Iterator[Sighting]:
        for _, number in ranked:
            keyframe, (x, y) = sparse.keyframes[number], framings[number][0][0].tolist()
            eye, size = keyframe.mission_from_camera.translation, (keyframe.camera.width, keyframe.camera.height)
            if not surface.hides(place, eye):
                yield Sighting(number, keyframe.name, (x, y), size, factor * float(np.linalg.norm(eye - place)))

    return list(islice(unhidden(), most))


def frame_points(keyframe: Keyframe, points: Floats, normals: Floats) -> tuple[Floats, Floats]:
    """Each point's pixel, and how well the picture would show it: 0 if it is out of frame or faces away."""
    camera, pose = keyframe.camera, keyframe.mission_from_camera
    in_camera, to_eye = pose.inverse().apply(points), pose.translation - points
    ranges = np.linalg.norm(to_eye, axis=1)
    with np.errstate(all="ignore"):
        pixels, facing = camera.project(in_camera), np.sum(normals * to_eye, axis=1) / ranges
        shown = (in_camera[:, 2] > 0) & (facing > _LEAST_FACING) & camera.contains(pixels)
        # The lens model folds points from far outside the picture back into it.
        shown[shown] = np.all(np.abs(camera.rays(pixels[shown]) - in_camera[shown] / in_camera[shown, 2:]) < 0.05, 1)
        off_centre = np.abs(2 * pixels / (camera.width, camera.height) - 1).max(axis=1)
        return pixels, np.where(shown, facing * camera.fx / ranges * (1 - (1 - _EDGE_WORTH) * off_centre**2), 0)


class _Surface:
    """Triangles, each in a ball by which nearly all can be ruled out at once."""

    def __init__(self, triangles: Floats) -> None:
        self._triangles = triangles.astype(np.float32)
        self._centres = self._triangles.mean(axis=1)
        self._radii = np.linalg.norm(self._triangles - self._centres[:, None], axis=2).max(axis=1)
        self._squares = np.sum(self._centres.astype(float) ** 2, axis=1)
        self._reach = _ON_SURFACE_SHARE * float(np.linalg.norm(np.ptp(triangles, axis=(0, 1))))

    def normal_at(self, point: Floats) -> Floats:
        near = self._triangles[self._squared_ranges(point) <= (self._radii + self._reach) ** 2].astype(float)
        normals, has_area = trimesh.triangles.normals(near) if len(near) else (near, [])
        if len(normals):
            closest = trimesh.triangles.closest_point(near[has_area], np.tile(point, (len(normals), 1)))
            gaps = np.linalg.norm(closest - point, axis=1)
            if gaps.min() <= self._reach:
                return normals[gaps.argmin()]
        raise BadInput("The point is not on the model. Give one on its surface.")

    def hides(self, point: Floats, eye: Floats) -> bool:
        line = eye - point
        along = (self._centres @ line - point @ line) / np.linalg.norm(line)
        near = self._triangles[self._squared_ranges(point) - along**2 <= self._radii**2]
        corners = near - point
        # The line passes through a triangle if it lies on the same side of all three edges.
        turns = np.cross(corners, np.roll(corners, -1, axis=1))
        sides = turns @ line
        pierced = (np.all(sides >= 0, axis=1) | np.all(sides <= 0, axis=1)) & np.any(sides, axis=1)
        shares = np.sum(turns[pierced, 0] * corners[pierced, 2], axis=1) / sides[pierced].sum(axis=1)
        return bool(np.any((shares > CLEARANCE_SHARE) & (shares < 1)))

    def _squared_ranges(self, point: Floats) -> Floats:
        return self._squares - 2 * self._centres @ point + point @ point


@lru_cache(maxsize=1)
def _surface(path: Path, _stamp: tuple[int, int]) -> _Surface:
    return _Surface(np.concatenate([part.triangles for part in read_mesh(path) if part is not None]))
