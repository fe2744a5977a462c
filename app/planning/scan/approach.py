"""The way to a far target, flown as a Go to. It ends where the scan's own legs can take over."""

import math
from dataclasses import replace

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.scan_plan import ScanPlan
from app.messages import FlightStatus, Proposal
from app.planning.goto.chart import CLEARANCE_M
from app.planning.goto.way import GotoWay
from app.planning.scan.known import Known
from app.planning.scan.leg import NoWayOn

APPROACH_SHARE = 0.2  # Of the progress shown.

_HEIGHT_M = 1.5  # Over the ground. The first ring climbs from there.
_SPACING_M = 0.5
_THERE_M = 2.5  # By the way round what stands between, so that the far side of a wall is not there.
_SAME_GOAL_M = 2.0
_WORTH_CHANGING_M = 3.0
_SHUT_M = 1e4  # Counted for a point with no way. Go to is tried on it last, as the next map may open one.
_NO_WAY = "No way to the target could be seen to be free. Take off nearer to it, on its side of what is in the way"


class Approach:
    def __init__(self, plan: ScanPlan) -> None:
        self._way = GotoWay(plan)
        self._goal_m = np.full(2, np.inf)
        self._given_up_m = np.empty((0, 2))

    def onward(self, blank: Proposal, known: Known, status: FlightStatus, now_s: float) -> Proposal | None:
        """None once the drone is there."""
        assert status.goal is not None
        ring_m, ways_m = self._ring_m(known, np.array(status.goal.position_m))
        if ways_m.min() < _THERE_M:
            return None
        self._choose(ring_m, ways_m)
        height_m = known.flyable_heights_m(self._goal_m, known.room.ground_m(self._goal_m) + _HEIGHT_M)
        try:
            proposal = self._way.onward(blank, known.room, status, np.append(self._goal_m, height_m), now_s)
        except NoWayOn:
            self._given_up_m = np.vstack([self._given_up_m, self._goal_m])
            return replace(blank, doing="Finding another way")
        return None if proposal.done else replace(proposal, progress=APPROACH_SHARE * proposal.progress)

    def _ring_m(self, known: Known, at_m: Floats) -> tuple[Floats, Floats]:
        """Its points that have not been given up, and how far each is."""
        ring_m = known.contour_m(known.plan.standoff_m, _SPACING_M)
        ring_m = ring_m[(np.linalg.norm(ring_m[:, None] - self._given_up_m, axis=-1) > _SAME_GOAL_M).all(axis=1)]
        if not len(ring_m):
            raise NoWayOn(_NO_WAY)
        ways_m = known.room.ways_m(at_m, ring_m, CLEARANCE_M)
        return ring_m, np.where(np.isfinite(ways_m), ways_m, _SHUT_M + np.linalg.norm(ring_m - at_m[:2], axis=1))

    def _choose(self, ring_m: Floats, ways_m: Floats) -> None:
        """The last goal stands until another is clearly nearer."""
        last = np.linalg.norm(ring_m - self._goal_m, axis=1).argmin()
        stands = (
            math.dist(ring_m[last], self._goal_m) < _SAME_GOAL_M and ways_m[last] < ways_m.min() + _WORTH_CHANGING_M
        )
        self._goal_m = ring_m[last if stands else ways_m.argmin()]
