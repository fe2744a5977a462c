"""One drone's times from cell to cell, and its route through a list of them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from app.geometry.arrays import Floats, Ints, Mask
from app.geometry.paths import lengths_along_m
from app.geometry.survey_plan import Route, SurveyPlan
from app.geometry.ways import Ways
from app.planning.survey.airspace import Airspace
from app.planning.survey.member import Member
from app.planning.survey.timing import ON_GROUND_M, route_seconds, stop_seconds

START, HOME = -2, -1  # Places, as the cells are.

_AT_HEIGHT_M = 1.0  # A drone so near its height does not stop to reach it.
_STRAIGHT = 1e-6


def bend_m(plan: SurveyPlan, speed_mps: float) -> float:
    """The corner of a zone, as so much more of the way. Few are right angles."""
    return 0.8 * stop_seconds(plan, speed_mps) * speed_mps


class Travel:
    def __init__(self, plan: SurveyPlan, member: Member) -> None:
        self.plan, self.member = plan, member
        self.limit_s = min(member.seconds_left, plan.budget_s)
        self.speed_mps = member.speed_mps or plan.speed_mps
        self.stop_s = stop_seconds(plan, self.speed_mps)
        self.cell_s = plan.swath_m / self.speed_mps

        airspace = Airspace(plan, member.home_m, member.keep_out_m)
        x_m, y_m, z_m = member.position_m
        self._on_ground = z_m < ON_GROUND_M
        z_m = member.height_m if abs(z_m - member.height_m) < _AT_HEIGHT_M and not self._on_ground else z_m
        self._out_m = np.vstack([(x_m, y_m, z_m), self._at_height_m(airspace.way_in_m((x_m, y_m)))])
        self._in_m = np.vstack([self._at_height_m(airspace.way_in_m(member.home_m)[::-1]), (*member.home_m, 0)])
        self.fixed_s = self.stop_s + sum(
            route_seconds(plan, end_m, self.speed_mps) for end_m in (self._out_m, self._in_m)
        )

        stations_m, self.reaches = airspace.stations()
        self.places_m = np.vstack([stations_m, self._out_m[-1, :2], self._in_m[0, :2]])
        self.at: list[complex] = (self.places_m @ [1, 1j]).tolist()
        self._ways = Ways(airspace.passable_m, self.places_m, bend_m(plan, self.speed_mps))
        self._legs_s: dict[tuple[int, int], float] = {}

    def leg_s(self, start: int, end: int) -> float:
        """With the true detour round whatever lies between."""
        key = (start, end) if start < end else (end, start)
        if (seconds := self._legs_s.get(key)) is None:
            seconds = self._legs_s[key] = self._ways.length_m(*key) / self.speed_mps
        return seconds

    def legs_s(self, start: int, ends: Ints) -> Floats:
        return self._ways.lengths_m(start, ends) / self.speed_mps

    def turn_s(self, before: int, at: int, after: int) -> float:
        """`timing.turn_shares` for one turn, as if the legs were straight."""
        here = self.at[at]
        turn = (self.at[after] - here) * (here - self.at[before]).conjugate()
        return self.stop_s if turn.real < 0 else self.stop_s * abs(turn.imag) / (abs(turn) + 1e-12)

    def route(self, cells: Sequence[int]) -> Route:
        if self._on_ground and not cells:
            return Route(self.member.drone, self._out_m[[0, 0]], 0.0)
        legs_m = [self._ways.between_m(start, end)[1:] for start, end in pairwise([START, *cells, HOME])]
        points_m = np.vstack([self._out_m, self._at_height_m(np.vstack(legs_m)), self._in_m[1:]])
        ends = len(self._out_m) - 1 + np.cumsum([len(leg_m) for leg_m in legs_m])
        cells_at_m = lengths_along_m(points_m)[ends[:-1]]
        points_m = points_m[np.append(True, np.linalg.norm(np.diff(points_m, axis=0), axis=1) > 1e-6)]
        points_m = points_m[_corners(points_m)]
        seconds = route_seconds(self.plan, points_m, self.speed_mps)
        return Route(self.member.drone, points_m, seconds, tuple(cells), tuple(cells_at_m.tolist()))

    def _at_height_m(self, places_m: Floats) -> Floats:
        return np.column_stack([places_m, np.full(len(places_m), self.member.height_m)])


def _corners(points_m: Floats) -> Mask:
    """And both ends."""
    directions = np.diff(points_m, axis=0)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    kept = np.ones(len(points_m), bool)
    kept[1:-1] = np.linalg.norm(np.diff(directions, axis=0), axis=1) > _STRAIGHT
    return kept
