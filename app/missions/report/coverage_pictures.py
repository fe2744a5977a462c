"""The model painted good, weak and unseen, with a tile standing in for each patch that it lacks."""

import numpy as np
import trimesh
from scipy.spatial import KDTree

from app.geometry.arrays import Floats, Image
from app.mapping.target.coverage import ModelCoverage
from app.messages import Grade
from app.missions.report.painter import Hits, Painter

_GRADE_RGB = np.array([(213, 94, 0), (240, 228, 66), (0, 114, 178)])  # By grade, as in the dashboard.
_OFF_TARGET_RGB, _BACK_RGB = (120, 126, 134), (70, 74, 82)
_REACH_WIDTHS = 1.2
_TILE_WIDTHS = 0.62  # From a tile's centre to its edge. They overlap a little.
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


class CoveragePainter(Painter):
    def __init__(self, mesh: trimesh.Trimesh, coverage: ModelCoverage) -> None:
        skin, width, missing = coverage.target.skin, coverage.target.patch_width, coverage.grades == Grade.UNSEEN
        super().__init__(mesh, _tiles(skin.points_m[missing], skin.normals[missing], _TILE_WIDTHS * width))
        patches = KDTree(skin.points_m[~missing])
        nearest = patches.query(mesh.triangles_center, distance_upper_bound=_REACH_WIDTHS * width)[1]
        self._face_colours = np.vstack([_GRADE_RGB[coverage.grades[~missing]], _OFF_TARGET_RGB])[nearest]

    def graded(self, hits: Hits) -> Image:
        colours = np.tile(_GRADE_RGB[Grade.UNSEEN], (len(hits.faces), 1))
        colours[hits.measured] = self._face_colours[hits.faces[hits.measured]]
        colours[hits.measured & (hits.facing < 0)] = _BACK_RGB
        return self.shaded(hits, colours)


def _tiles(centres: Floats, normals: Floats, half_width: float) -> trimesh.Trimesh:
    across = np.cross(normals, np.where(np.abs(normals[:, 2:]) < 0.9, (0, 0, 1), (1, 0, 0)))
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    corners = centres[:, None] + half_width * _SQUARE @ np.stack([across, np.cross(normals, across)], axis=1)
    faces = 4 * np.arange(len(centres))[:, None, None] + [(0, 1, 2), (0, 2, 3)]
    return trimesh.Trimesh(corners.reshape(-1, 3), faces.reshape(-1, 3), process=False)
