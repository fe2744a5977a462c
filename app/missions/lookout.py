"""Sights in; where there is room to fly, where the target is and how much of it is covered out."""

from app.geometry.scan_plan import ScanPlan
from app.mapping.inspector import Inspector
from app.mapping.sight import Sight
from app.mapping.space import Space
from app.messages import Message


class Lookout:
    """It cannot take a sight back. After a correction, make a new one from the moved sights."""

    def __init__(self, plan: ScanPlan) -> None:
        self.space = Space(plan)
        self._inspector = Inspector(plan)

    def add(self, sight: Sight) -> None:
        self.space.add(sight)
        self._inspector.add(sight)

    def report(self, stamp_s: float, correction: int) -> list[Message]:
        return [self.space.columns(stamp_s, correction), *self._inspector.report(self.space, stamp_s, correction)]
