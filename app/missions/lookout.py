"""Sights in; where there is room to fly, where the target is and how much of it is covered out."""

from dataclasses import replace

import numpy as np
import shapely

from app.geometry.camera import Camera
from app.geometry.pose import level_camera
from app.geometry.scan_plan import ScanPlan
from app.mapping.inspector import Inspector
from app.mapping.sight import Sight
from app.mapping.space import Space
from app.messages import Coverage, Message, SpaceMap


class Lookout:
    """It cannot take a sight back. After a correction, make a new one from the moved sights."""

    def __init__(self, plan: ScanPlan) -> None:
        self.space = Space(plan)
        self._inspector = Inspector(plan)
        self._news: list[Message] | None = None

    def add(self, sight: Sight) -> None:
        self.space.add(sight)
        if sight.depth_m.any():  # A turn on the spot shows sky, but says nothing of the target.
            self._inspector.add(sight)
        self._news = None

    def report(self, stamp_s: float, correction: int) -> list[Message]:
        """With no new sight, the last report under a new stamp."""
        if self._news is None:
            space = self.space
            self._news = [space.columns(stamp_s, correction), *self._inspector.report(space, stamp_s, correction)]
        return [
            replace(each, stamp_s=stamp_s, correction=correction) if isinstance(each, SpaceMap | Coverage) else each
            for each in self._news
        ]


def warm_up() -> None:
    """Runs every compiled loop once, on a wall, so that none is compiled in the air."""
    lookout = Lookout(ScanPlan(shapely.Point(5, 0).buffer(1.5)))
    wall_m = np.full((48, 64), 4.0, np.float32)
    for height_m in (1.5, 1.8, 2.1):
        lookout.add(Sight(Camera.centred(64, 48, 80.0), level_camera(np.array([0, 0, height_m]), 0.0), wall_m, wall_m))
    lookout.report(0.0, 0)
