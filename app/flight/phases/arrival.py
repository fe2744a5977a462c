"""The end of a Go to: whether the goal is in sure reach, and the landing there."""

import math

import numpy as np

from app.flight.phases.closing_in import ClosingIn
from app.flight.position.navigator import Navigator
from app.geometry.goto_plan import ARRIVED_M, GotoPlan
from app.geometry.paths import lengths_along_m
from app.messages import Proposal

AT_THE_GOAL = "The drone reached the goal"
SETTLED_M = 0.1
_SURE_FOR_S = 10.0  # The map flickers, and a turn for home is never taken back.
_MISSED = "The drone could not settle over the goal. Choose one with more room round it, and fly in still air"


class Arrival:
    def __init__(self, plan: GotoPlan, navigator: Navigator, closing_in: ClosingIn) -> None:
        self._goal_m, self._navigator, self._closing_in = np.array(plan.goal_m), navigator, closing_in
        self._end_m = self._goal_m
        self._sure_m, self._sure_s = math.inf, -math.inf
        self.reached: str | None = None  # The reason to land.

    def hear(self, proposal: Proposal, now_s: float) -> None:
        """A planner proposes only what has been seen to be free. It may shift the goal to where there is room."""
        path_m = np.array([self._navigator.position_m, *(each.position_m for each in proposal.waypoints)])
        if proposal.waypoints and math.dist(path_m[-1, :2], self._goal_m[:2]) < ARRIVED_M:
            self._end_m, self._sure_m, self._sure_s = path_m[-1], float(lengths_along_m(path_m)[-1]), now_s

    def sure_way_m(self, now_s: float) -> float:
        """Infinite unless the whole of it has been seen to be free."""
        return self._sure_m if now_s - self._sure_s < _SURE_FOR_S else math.inf

    def settle(self, now_s: float) -> str | None:
        """Says why the drone cannot land there, once that is known."""
        self._closing_in.fly(self._closing_in.upwind_m(self._end_m), now_s, blind=False)
        if not self._closing_in.ended:
            return None
        if math.dist(self._navigator.position_m[:2], self._closing_in.upwind_m(self._goal_m)[:2]) > ARRIVED_M:
            return _MISSED
        self.reached = AT_THE_GOAL
        return None
