"""The leg that flies one of the next-best views."""

from app.geometry.arrays import Floats
from app.planning.scan.known import Known
from app.planning.scan.leg import Course
from app.planning.scan.next_views import NextViews, Pass
from app.planning.scan.track import Track

_CHECK_EVERY = 10  # Points of the track.


class Revisit:
    """It tells the chooser how it went, so that no pass is tried for ever."""

    def __init__(self, views: NextViews, chosen: Pass) -> None:
        self._views, self._aside_rad = views, chosen.aside_rad
        self._track = Track(chosen.points_m, "Going back for what was missed", chosen.aside_rad)
        self._checked = 0

    @property
    def progress(self) -> float:
        return self._track.progress

    def blocked(self) -> None:
        self._track.blocked()

    def course(self, known: Known, at_m: Floats) -> Course | None:
        track = self._track
        course = track.course(known, at_m)
        if course is None and (track.given_up or track.progress < 0.5):
            self._views.failed(track.rest_m)
        elif course and len(track.behind_m) >= self._checked + _CHECK_EVERY:
            self._checked = len(track.behind_m)
            course = course if self._views.worth_finishing(known, track.rest_m, self._aside_rad) else None
        if course is None:
            self._views.flown(known, track.behind_m, self._aside_rad)
        return course
