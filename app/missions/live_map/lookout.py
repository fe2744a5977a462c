"""Sights in; out, the room to fly, with a scan's target and coverage or with a Go to's key points."""

from dataclasses import replace

import numpy as np
import shapely

from app.geometry.camera import Camera
from app.geometry.flight_plan import FlightPlan
from app.geometry.goto_plan import GotoPlan
from app.geometry.pose import level_camera
from app.geometry.scan_plan import ScanPlan
from app.mapping.sight import Sight
from app.mapping.space.voxels import Space
from app.mapping.target.inspector import Inspector
from app.messages import Coverage, KeyPoints, Message, SpaceMap
from app.planning.corridors.key_points import KeyPointFinder


class Lookout:
    """It cannot take a sight back. After a correction, make a new one from the moved sights."""

    def __init__(self, plan: FlightPlan) -> None:
        self.space = Space(plan)
        self._inspector = Inspector(plan) if isinstance(plan, ScanPlan) else None
        self._finder = KeyPointFinder() if isinstance(plan, GotoPlan) else None
        self._news: list[Message] | None = None

    def add(self, sight: Sight) -> None:
        self.space.add(sight)
        if self._inspector and sight.depth_m.any():  # A turn on the spot shows sky, but says nothing of the target.
            self._inspector.add(sight)
        if self._finder and sight.guess:
            dense_m = np.where(sight.depth_m > 0, sight.depth_m, sight.guess.depth_m)
            self._finder.add(sight.camera, sight.mission_from_camera, dense_m)
        self._news = None

    def report(self, stamp_s: float, correction: int) -> list[Message]:
        """With no new sight, the last report under a new stamp."""
        if self._news is None:
            self._news = [self.space.columns(stamp_s, correction)]
            if self._inspector:
                self._news += self._inspector.report(self.space, stamp_s, correction)
            if self._finder:
                self._news.append(KeyPoints(self._finder.points))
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
