"""One camera's way to a goal through an unknown place: planned hopefully, and flown as far as it has been seen."""

import math
from dataclasses import replace

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.flight_plan import FlightPlan
from app.geometry.goto_plan import ARRIVED_M
from app.geometry.paths import lengths_along_m
from app.mapping.space import grid_search
from app.mapping.space.room import Room
from app.messages import FlightStatus, KeyPoint, Proposal, RouteAhead, Waypoint, vector3
from app.planning.goto.chart import CLEARANCE_M, LOW_M, ROOMY_M, Chart
from app.planning.goto.flying import waypoints_along
from app.planning.goto.looks import MAPPING_S, GotoLooks
from app.planning.goto.route import free_points, route_m
from app.planning.goto.views import unseen_on, unseen_opening
from app.planning.grid import Search, search_for
from app.planning.scan.leg import NoWayOn

_THERE_M, _AT_HEIGHT_M = 0.7, 0.25
_SHIFT_M = 0.3  # So far from the goal the drone may land, for room.
_BELIEVED_WITHIN_M = 2.8  # From further off, the views on the way may yet clear a stray obstacle from the goal.
_BARRED_S = 4.0  # A stray obstacle may be gone from the next maps.
_HEADWAY_M, _NO_HEADWAY_S = 3.0, 90.0
_SHORT_POINTS = 6
_REFUSED_S = 3.0
_CRUMB_M = 0.3
_PAUSE_S = 3.0  # A longer gap between two calls was a hold.

_IN_SOMETHING = "The goal is inside something, or less than 1 m from it. Choose a goal in the open"
_WALLED_IN = (
    "No way leads to the goal: it is walled in, or every gap is narrower than 2.5 m. "
    "Choose another goal, or allow a wider detour or fence"
)
_UNSEEN = "The way to the goal could not be seen to be free. Fly in better light, and away from blank walls and glass"
_NO_HEADROOM = "The space over the goal was seen to be free only for a flight at {:.1f} m. Choose a lower goal"


class GotoWay:
    def __init__(self, plan: FlightPlan, search: Search = Search.ASTAR) -> None:
        self._plan, self._search = plan, search_for(search)
        grid_search.warm_up()
        self.key_points: tuple[KeyPoint, ...] = ()
        self.route: RouteAhead | None = None
        self._looks = GotoLooks()
        self._crumbs_m = np.empty((0, 2))
        self._step, self._progress, self._second_chance = -1, 0.0, True
        self._was_walled_in = False
        self._is_opening = self._has_looked = self._offered_look = True  # The opening climb is a look.
        self._called_s = self._moved_s = self._unbarred_s = self._headway_s = math.nan
        self._offered_s, self._refusals = -math.inf, 0
        self._headway_m = np.full(2, np.inf)

    def onward(self, blank: Proposal, room: Room, status: FlightStatus, goal_m: Floats, now_s: float) -> Proposal:
        """Fills in the next moves, and `done` at the goal. Raises `NoWayOn`, with what the user can do about it."""
        assert status.goal is not None
        start = status.goal
        self._keep_up(status, np.array(start.position_m[:2]), now_s)
        known = self._crumbs_m, self._looks.given_up_m, self.key_points
        chart = Chart(self._plan, room, self._search, *known, doubts_far_specks=self._was_walled_in)
        proposal = self._planned(blank, chart, start, goal_m, now_s)
        if (proposal.smooth or self._is_opening) and self._has_looked and now_s - self._moved_s < MAPPING_S:
            proposal = replace(proposal, waypoints=(), smooth=False, doing="Looking ahead")  # It may show a dead end.
        elif proposal.waypoints and not proposal.done and (look := self._look_first(proposal, chart, start, now_s)):
            look = self._looks.instead(start, look)
            proposal = replace(proposal, waypoints=(look,), smooth=False, doing="Looking ahead")
        if proposal.waypoints:
            self._offered_look, self._is_opening = not proposal.smooth, False
        else:
            self._offered_s = now_s
        return proposal

    def _look_first(self, proposal: Proposal, chart: Chart, start: Waypoint, now_s: float) -> Waypoint | None:
        """If the pilot refuses to go on from here, or a higher view would show more headroom on the way."""
        refusals = int((now_s - max(self._offered_s, self._moved_s)) / _REFUSED_S)
        if refusals > self._refusals:
            self._looks.begun()
        self._refusals = refusals
        if refusals:
            return self._looks.from_elsewhere(chart, start)
        is_leaving = (
            proposal.smooth and self._has_looked and not (self.route and self.route.free == len(self.route.points_m))
        )
        look = self._looks.from_elsewhere(chart, start) if is_leaving else None
        is_climb = look and look.position_m[:2] == start.position_m[:2] and look.position_m[2] > start.position_m[2]
        return look if is_climb else None

    def _planned(self, blank: Proposal, chart: Chart, start: Waypoint, goal_m: Floats, now_s: float) -> Proposal:
        at_m = np.array(start.position_m[:2])
        end_m = _roomy_near_m(chart, goal_m[:2])
        way_m = route_m(chart, at_m, end_m, self.route.points_m[:, :2] if self.route else None)
        is_crowded = math.dist(end_m, goal_m[:2]) > _SHIFT_M
        is_near = math.dist(at_m, goal_m[:2]) < _BELIEVED_WITHIN_M or math.dist(at_m, end_m) < 2 * _THERE_M
        if way_m is None or (is_crowded and is_near):
            self._wait_or_give_up(chart, goal_m, is_crowded, now_s)
            return replace(blank, progress=self._progress, doing="Finding another way")
        self._unbarred_s = now_s
        if now_s - self._headway_s > _NO_HEADWAY_S:
            raise NoWayOn(_UNSEEN)

        free = free_points(chart.free_m(way_m), way_m)
        self.route = RouteAhead(np.column_stack([way_m, np.full(len(way_m), start.position_m[2])]), free)
        flown_m = float(lengths_along_m(self._crumbs_m)[-1])
        self._progress = max(self._progress, flown_m / (flown_m + float(lengths_along_m(way_m)[-1]) + 1))
        blank = replace(blank, progress=self._progress)
        end_z_m = max(float(goal_m[2]), float(chart.lowest_m(end_m)))
        if math.dist(at_m, end_m) < _THERE_M and chart.free_m(end_m) >= CLEARANCE_M:
            return self._at_the_end(blank, chart, start, np.append(end_m, end_z_m), now_s)
        if math.dist(at_m, goal_m[:2]) < _SHIFT_M:
            return self._at_the_end(blank, chart, start, np.append(at_m, end_z_m), now_s)
        if free < len(way_m):
            unseen = unseen_opening(chart, self.key_points, way_m, free, self._looks.openings_m)
            if unseen := unseen or unseen_on(chart, self.key_points, way_m, free):
                return self._looks.towards(blank, chart, unseen, start, flown_m, now_s - self._moved_s, now_s)
            # It hopes to squeeze past something seen from afar, and stops where that will be in full view.
            short_m = way_m[: max(free - _SHORT_POINTS, min(free, _SHORT_POINTS // 2))]
            path = waypoints_along(chart, short_m, start, flown_m, spot_m=way_m[free], end_z_m=None)
            return replace(blank, waypoints=path, smooth=len(path) > 1, doing="Flying to the goal")
        path = waypoints_along(chart, way_m, start, flown_m, spot_m=None, end_z_m=end_z_m)
        return replace(blank, waypoints=path, smooth=len(path) > 1, doing="Flying to the goal")

    def _keep_up(self, status: FlightStatus, at_m: Floats, now_s: float) -> None:
        if not now_s - self._called_s <= _PAUSE_S:
            self._moved_s = self._unbarred_s = self._headway_s = now_s
            self._looks.pause(np.nan_to_num(now_s - self._called_s))
        if status.step != self._step:
            self._looks.begun()
            self._has_looked = self._offered_look
        if status.moving or status.step != self._step:
            self._moved_s = now_s
        self._called_s, self._step = now_s, status.step
        if not len(self._crumbs_m) or math.dist(at_m, self._crumbs_m[-1]) > _CRUMB_M:
            self._crumbs_m = np.vstack([self._crumbs_m, at_m])
        if math.dist(at_m, self._headway_m) > _HEADWAY_M:
            self._headway_m, self._headway_s = at_m, now_s

    def _wait_or_give_up(self, chart: Chart, goal_m: Floats, is_crowded: bool, now_s: float) -> None:
        if now_s - self._unbarred_s < _BARRED_S:
            return
        if is_crowded and chart.is_near_something(goal_m[:2], ROOMY_M):
            raise NoWayOn(_IN_SOMETHING)
        had_given_up = len(self._looks.given_up_m) > 0
        if not (had_given_up or self._was_walled_in):
            self._was_walled_in, self._unbarred_s = True, now_s
            return
        if not (had_given_up and self._second_chance):
            raise NoWayOn(_UNSEEN if had_given_up else _WALLED_IN)
        self._looks, self._second_chance, self._unbarred_s = GotoLooks(), False, now_s

    def _at_the_end(self, blank: Proposal, chart: Chart, start: Waypoint, end_m: Floats, now_s: float) -> Proposal:
        """Each climb shows more of what is overhead, so a high goal is reached by stages."""
        wanted_m = max(end_m[2] - float(chart.ground_m(end_m[:2])), LOW_M)
        z_m = min(end_m[2], float(chart.highest_m(end_m[None, :2], wanted_m + _AT_HEIGHT_M)[0]))
        rise_m = float(np.clip(z_m - start.position_m[2], -2, 2))
        there = Waypoint(vector3(np.append(end_m[:2], start.position_m[2] + rise_m)), start.yaw_rad)
        if abs(rise_m) > _AT_HEIGHT_M:
            return replace(blank, waypoints=(there,), doing="Going to the goal's height")
        if end_m[2] - z_m > _AT_HEIGHT_M and now_s - self._moved_s < _BARRED_S:
            return replace(blank, doing="Looking up")
        if end_m[2] - z_m > ARRIVED_M:
            raise NoWayOn(_NO_HEADROOM.format(z_m))
        return replace(blank, waypoints=(there,), progress=1.0, done=True, doing="Settling over the goal")


def _roomy_near_m(chart: Chart, goal_m: Floats) -> Floats:
    """The goal, or the nearest place that is not known to lack room."""
    places_m = np.vstack([goal_m, chart.centres_m.reshape(-1, 2)])
    gaps_m = np.linalg.norm(places_m - goal_m, axis=1)
    return places_m[np.where(chart.unblocked_m(places_m) >= ROOMY_M, gaps_m, np.inf).argmin()]
