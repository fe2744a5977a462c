"""The planner stage of a drone with no GPS: a Go to from each point of its assignment to the next."""

import math
from collections.abc import Sequence
from dataclasses import replace

from app.geometry.goto_plan import GotoPlan
from app.messages import Assignment, Caution, FlightStatus, KeyPoints, Message, PointsPassed, Proposal, SpaceMap
from app.planning.goto.planner import GotoPlanner

_PASSED_M = 1.2


class RoutePlanner:
    """A point that it cannot reach is left out. The way home is the pilot's, back through what has been seen."""

    def __init__(self, plan: GotoPlan) -> None:
        self._plan, self._leg = plan, GotoPlanner(plan)  # Which compiles its searches before take-off.
        self._known: dict[type[Message], Message] = {}
        self._points_m: list[tuple[float, float]] = []
        self._revision = self._count = self._done = 0
        self._goal_m: tuple[float, float] | None = None

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        before = self._revision, self._done
        for message in inbox:
            if isinstance(message, Assignment):
                self._take_up(message)
            elif isinstance(message, FlightStatus | SpaceMap | KeyPoints):
                self._known[type(message)] = message
        news = self._plan_on(inbox, now_s)
        done = self._done if self._done < len(self._points_m) else self._count
        return news if before == (self._revision, self._done) else [*news, PointsPassed(self._revision, done)]

    def _take_up(self, assignment: Assignment) -> None:
        self._points_m = [(x_m, y_m) for x_m, y_m in assignment.points_m[:, :2].tolist()]
        while self._points_m and math.hypot(*self._points_m[-1]) < _PASSED_M:
            self._points_m.pop()
        self._revision, self._count = assignment.revision, len(assignment.points_m)
        self._done = int(len(self._points_m) > 1)  # The first is where it was.

    def _plan_on(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        status = self._known.get(FlightStatus)
        at_m = status.position_m[:2] if isinstance(status, FlightStatus) and status.position_m else (0.0, 0.0)
        while self._done < len(self._points_m) and math.dist(at_m, self._points_m[self._done]) < _PASSED_M:
            self._done += 1
        if self._done == len(self._points_m):
            return []
        if (goal_m := self._points_m[self._done]) != self._goal_m:
            self._goal_m, inbox = goal_m, list(self._known.values())
            self._leg = GotoPlanner(replace(self._plan, goal_m=(*goal_m, self._plan.goal_m[2])))
        news = self._leg.step(inbox, now_s)
        for proposal in (message for message in news if isinstance(message, Proposal)):
            if proposal.done or proposal.problem:
                self._done, self._goal_m = self._done + 1, None
                cause = (proposal.problem or "").partition(". ")[0]
                return [Caution(f"A point of its route was left out. {cause}.")] if cause else []
        return news
