"""The planner stage of a Go to with one camera."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.geometry.goto_plan import GotoPlan
from app.mapping.space.room import Room
from app.messages import FlightStatus, KeyPoints, Message, Phase, Proposal, SpaceMap
from app.planning.goto.chart import floor_plan
from app.planning.goto.way import GotoWay
from app.planning.grid import Search
from app.planning.scan.leg import NoWayOn

_PERIOD_S, _FLOOR_PLAN_PERIOD_S = 0.6, 1.0
_VALID_S = 4.0


class GotoPlanner:
    """It plans from where the drone is about to be, so that the next path is ready when the drone gets there."""

    def __init__(self, plan: GotoPlan, search: Search = Search.ASTAR) -> None:
        self._plan, self._way = plan, GotoWay(plan, search)
        self._status: FlightStatus | None = None
        self._space: SpaceMap | None = None
        self._last = Proposal(-math.inf, -math.inf, (), 0.0, step=-1)
        self._shown_s = -math.inf

    def step(self, inbox: Sequence[Message], now_s: float) -> list[Message]:
        news: list[Message] = []
        for message in inbox:
            match message:
                case FlightStatus():
                    self._status = message
                case KeyPoints():
                    self._way.key_points = message.points
                case SpaceMap():
                    self._space = message
                    if now_s - self._shown_s >= _FLOOR_PLAN_PERIOD_S:
                        self._shown_s = now_s
                        news.append(floor_plan(message))
        status, space, last = self._status, self._space, self._last
        if status is None or status.goal is None or space is None:
            return news
        is_due = status.step != last.step or now_s >= last.expires_s - _VALID_S + _PERIOD_S
        if not is_due or status.phase not in (Phase.CLIMBING, Phase.TRAVELLING):
            return news
        self._last = self._propose(status, space, now_s)
        return [*news, self._last, *([self._way.route] if self._way.route else [])]

    def _propose(self, status: FlightStatus, space: SpaceMap, now_s: float) -> Proposal:
        last, plan = self._last, self._plan
        filmed_s = status.stamp_s - (status.pose_age_s or 0.0)
        if last.done or last.problem:
            return replace(last, filmed_s=filmed_s, expires_s=now_s + _VALID_S, step=status.step)
        blank = Proposal(filmed_s, now_s + _VALID_S, (), last.progress, step=status.step)
        room = Room(space, plan.fence_m, *plan.keep_out_m, bulk_m=plan.aircraft.bulk_m)
        try:
            return self._way.onward(blank, room, status, np.array(plan.goal_m, float), now_s)
        except NoWayOn as error:
            return replace(blank, problem=str(error))
