"""The ground under a survey's report: the user's picture and the drones' own, laid on the report's plan."""

from pathlib import Path

import cv2
import numpy as np
import shapely

from app.formats.atomic import write_atomically
from app.formats.report.plan import Plan, jpeg_of
from app.geometry.arrays import Floats, Image
from app.geometry.geodesy import Takeoff
from app.geometry.survey_plan import SurveyPlan

_DETAIL = 2  # Pixels to one of the plan's.
_BLANK = (29, 35, 43)


class Backdrop:
    def __init__(self, path: Path, plan: SurveyPlan, frame: Takeoff) -> None:
        """It goes on from the one at this path."""
        self._path = path
        self.plan = Plan.around(np.vstack([shapely.get_coordinates(plan.area_m), (0.0, 0.0)]), frame.heading_deg)
        shape = _DETAIL * self.plan.height, _DETAIL * self.plan.width, 3
        stored = path.read_bytes() if path.exists() else b""
        image = cv2.imdecode(np.frombuffer(stored, np.uint8), cv2.IMREAD_COLOR_RGB) if stored else None
        self._image = image if image is not None and image.shape == shape else np.full(shape, _BLANK, np.uint8)

    @property
    def jpeg(self) -> bytes:
        return jpeg_of(np.asarray(self._image, np.uint8))

    def lay(self, image: Image, corners_m: Floats) -> None:
        """The corners are the picture's, clockwise from its top left."""
        there_px = (_DETAIL * self.plan.pixels(corners_m)).astype(np.float32)
        width, height = np.maximum(np.linalg.norm(there_px[[1, 3]] - there_px[0], axis=1), 2).astype(int).tolist()
        size = min(width, image.shape[1]), min(height, image.shape[0])
        here_px = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) * np.array(size, np.float32)
        there_from_here = cv2.getPerspectiveTransform(here_px - 0.5, there_px - 0.5)
        small, whole = cv2.resize(image, size, interpolation=cv2.INTER_AREA), self._image.shape[1::-1]
        cv2.warpPerspective(small, there_from_here, whole, self._image, borderMode=cv2.BORDER_TRANSPARENT)

    def save(self) -> None:
        write_atomically(self._path, self.jpeg)
