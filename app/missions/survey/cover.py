"""Which cells a survey's pictures have shown, and whether one more picture would add anything."""

import math

import numpy as np
import shapely
from shapely import Polygon

from app.formats.survey.looks import Look
from app.geometry.arrays import Mask
from app.geometry.survey_plan import SurveyPlan

_ENOUGH = 0.6  # Of a cell's marks.
_STEP = 0.3  # Of a picture's short side. After such a step, most buildings are whole in one picture or the next.
_SAME_HEIGHT = 1.15


class Cover:
    """Each cell has up to five marks: its centre, and those of its quarters that lie where a drone may be."""

    def __init__(self, plan: SurveyPlan) -> None:
        corners_m = shapely.get_coordinates(plan.grid.outlines_m).reshape(-1, 5, 2)[:, :4]
        quarters_m = (corners_m + corners_m.mean(axis=1, keepdims=True)) / 2
        self._marks_m = np.concatenate([plan.grid.centres_m[:, None], quarters_m], axis=1)
        self._counts = shapely.contains_xy(plan.area_m.intersection(plan.allowed_m), *self._marks_m.transpose(2, 0, 1))
        self._counts[:, 0] = True
        self._glanced, self._seen = np.zeros((2, *self._counts.shape), bool)
        self._cameras_m = np.empty((0, 3))

    @property
    def glanced(self) -> frozenset[int]:
        return self._cells(self._glanced)

    @property
    def seen(self) -> frozenset[int]:
        return self._cells(self._seen)

    def novelty(self, look: Look) -> float:
        """How far it is from the nearest picture that is as close, in steps. Nought if it shows none of the area."""
        if not self._shown(look).any():
            return 0.0
        step_m = _STEP * min(map(math.dist, look.footprint_m, look.footprint_m[1:]))
        rivals_m = self._cameras_m[self._cameras_m[:, 2] < _SAME_HEIGHT * look.camera_m[2], :2]
        return float(np.linalg.norm(rivals_m - look.camera_m[:2], axis=1).min(initial=math.inf)) / step_m

    def would_complete(self, look: Look) -> bool:
        before = self._seen if look.is_close else self._glanced
        return self._cells(before | self._shown(look)) != self._cells(before)

    def add(self, look: Look) -> None:
        shown = self._shown(look)
        self._glanced |= shown
        self._seen |= shown & look.is_close
        self._cameras_m = np.vstack([self._cameras_m, look.camera_m])

    def _shown(self, look: Look) -> Mask:
        return shapely.contains_xy(Polygon(look.footprint_m), *self._marks_m.transpose(2, 0, 1)) & self._counts

    def _cells(self, marks: Mask) -> frozenset[int]:
        return frozenset(np.flatnonzero(marks.sum(axis=1) >= _ENOUGH * self._counts.sum(axis=1)).tolist())
