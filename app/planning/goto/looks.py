"""Flies to where unknown space can be seen, looks at it, and gives it up if looking does not show it."""

import math
from dataclasses import replace

import numpy as np

from app.geometry.arrays import Floats
from app.geometry.pose import wrap_rad
from app.messages import Proposal, Waypoint
from app.planning.goto.chart import Chart
from app.planning.goto.flying import look_at, waypoints_along
from app.planning.goto.views import Unseen, best_vantage

_SAME_SPOT_M = 0.7
_WORTH_FLYING_M = 0.6
_FACING_RAD = math.radians(12)
MAPPING_S = 2.2  # From a move's end until the map has what it showed.
_LOOKS_FACING, _LONGEST_S = 3, 35.0
_KEPT_VIEWS = 40
_FIRST_SHARE = 0.6  # Of the greatest weight. These columns are given up.


class GotoLooks:
    def __init__(self) -> None:
        self.given_up_m = np.empty((0, 2))
        self.openings_m = np.empty((0, 2))  # Those that have had their look.
        self._beyond_m = self._vantage_m = np.full(2, np.inf)
        self._tried_m = np.empty((0, 2))
        self._offered_m: Floats | None = None  # Where a look that faces its spot would be made from.
        self._views: list[Waypoint] = []  # Those that looks have had, or that the pilot has refused.
        self._offered_views: list[Waypoint] = []
        self._since_s = math.inf

    def begun(self) -> None:
        """The pilot has taken up what was last offered, or will not."""
        self._views, self._offered_views = [*self._views, *self._offered_views][-_KEPT_VIEWS:], []
        if self._offered_m is not None:
            self._tried_m, self._offered_m = np.vstack([self._tried_m, self._offered_m]), None

    def pause(self, for_s: float) -> None:
        self._since_s += for_s

    def towards(
        self,
        blank: Proposal,
        chart: Chart,
        unseen: Unseen,
        start: Waypoint,
        flown_m: float,
        rested_s: float,
        now_s: float,
    ) -> Proposal:
        """With no waypoint it waits: for the map, or, once the spot is given up, for a way round it."""
        at_m, self._offered_m, self._offered_views = np.array(start.position_m[:2]), None, []
        if math.dist(unseen.beyond_m, self._beyond_m) > _SAME_SPOT_M:
            self._beyond_m, self._tried_m, self._since_s = unseen.beyond_m, np.empty((0, 2)), now_s
        blank = replace(blank, doing=unseen.doing)
        if len(self._tried_m) >= (_LOOKS_FACING if unseen.in_the_way else 1) or now_s - self._since_s > _LONGEST_S:
            if rested_s > MAPPING_S:
                self._give_up(unseen)
            return blank
        vantage = best_vantage(chart, unseen, start, self._vantage_m, self._tried_m)
        self._vantage_m = vantage.place_m
        if math.dist(at_m, vantage.place_m) >= _WORTH_FLYING_M:
            way_m = chart.way_m(at_m, vantage.place_m, hopeful=False)
            if way_m is not None:
                path = waypoints_along(chart, way_m, start, flown_m, spot_m=vantage.spot_m, end_z_m=None)
                if len(path) == 1 or (path and math.dist(at_m, path[-1].position_m[:2]) >= _WORTH_FLYING_M / 2):
                    return replace(blank, waypoints=path, smooth=len(path) > 1, doing="Flying to the goal")
        east_m, north_m = vantage.spot_m - at_m
        if abs(wrap_rad(math.atan2(north_m, east_m) - start.yaw_rad)) < _FACING_RAD:
            if rested_s < MAPPING_S:
                return blank
            self._offered_m = at_m
        look = self._offer(start, look_at(chart, start, vantage.spot_m, self._views))
        if look is None:
            self.begun()
        return replace(blank, waypoints=(look,) if look else ())

    def from_elsewhere(self, chart: Chart, start: Waypoint) -> Waypoint | None:
        """A new view straight ahead: from higher up if there is one, since that shows the most."""
        ahead_m = np.add(start.position_m[:2], (math.cos(start.yaw_rad), math.sin(start.yaw_rad)))
        return look_at(chart, start, ahead_m, self._views)

    def instead(self, start: Waypoint, look: Waypoint) -> Waypoint:
        """Offers this look in place of what `towards` has."""
        self._offered_m = None
        self._offer(start, look)
        return look

    def _offer(self, start: Waypoint, look: Waypoint | None) -> Waypoint | None:
        self._offered_views = [replace(start, yaw_rad=look.yaw_rad), look] if look else []
        return look

    def _give_up(self, unseen: Unseen) -> None:
        if unseen.in_the_way:
            first = unseen.weights >= _FIRST_SHARE * unseen.weights.max()
            self.given_up_m = np.vstack([self.given_up_m, unseen.columns_m[first]])
        else:
            self.openings_m = np.vstack([self.openings_m, unseen.columns_m.mean(axis=0)])
        self._beyond_m = np.full(2, np.inf)
