"""One drone as the coordinator knows it: its route, how far along that it is, and where it has been."""

import math
from dataclasses import replace

import numpy as np

from app.flight.fleet.berths import Berth
from app.flight.fleet.claims import SILENT_S
from app.formats.survey.state import Stint
from app.geometry.arrays import Floats
from app.geometry.survey_plan import Route, SurveyPlan
from app.messages import Assignment, Duty, FlightEnded, MemberStatus, ToDrone, Vector3, vector3
from app.planning.survey import Member, route_seconds

LAYER_SLACK_M = 6.0  # So far above its layer, a drone's look still counts as close.
_AT_WORK = (Duty.WAITING, Duty.CLIMBING, Duty.WORKING)
_TRACK_STEP_M, _TRACK_BEND_M = 1.0, 0.5


def member_at_rest(berth: Berth, seconds_left: float) -> Member:
    home_m = berth.pad.place_m
    return Member(berth.drone, (*home_m, 0.0), home_m, berth.height_m, seconds_left, berth.keep_out_m, berth.speed_mps)


class Hand:
    def __init__(self, plan: SurveyPlan, berth: Berth) -> None:
        self._plan, self.berth = plan, berth
        self._status: MemberStatus | None = None
        self._ended: FlightEnded | None = None
        self.route: Route | None = None
        self.told_s = -math.inf
        self.is_hovering = self.is_released = self._is_last = False
        self._revision = self._reached = self._counted = 0
        self._lift_m = 0.0
        self._track_m: list[Vector3] = [(*berth.pad.place_m, 0.0)]
        self._took_off_s: float | None = None
        self._flown_s = 0.0

    def hear(self, said: MemberStatus | FlightEnded) -> tuple[int, ...]:
        """Returns the cells that it has just passed."""
        if isinstance(said, FlightEnded):
            self._ended = said
            return ()
        self._status = said
        if said.duty not in (Duty.WAITING, Duty.DOWN):
            self._took_off_s = said.stamp_s if self._took_off_s is None else self._took_off_s
            self._flown_s = said.stamp_s - self._took_off_s
            if math.dist(said.position_m, self._track_m[-1]) > _TRACK_STEP_M:
                self._track_m.append(vector3(np.round(said.position_m, 2)))
        if self.route is None or self.is_hovering or said.revision != self._revision:
            return ()
        is_through = self.has_flown and said.done == len(self.route.points_m)  # It may turn home in the same tick.
        if said.duty is not Duty.WORKING and not is_through:
            return ()
        self._reached = said.done
        passed = self.route.cells_seen(self._reached, np.array(said.position_m))[self._counted :]
        self._counted += len(passed)
        return passed

    @property
    def has_flown(self) -> bool:
        return self._took_off_s is not None

    @property
    def is_lost(self) -> bool:
        """It will take no work again."""
        return self._ended is not None or self.is_released or (self._status is not None and not self._status.available)

    def can_work(self, now_s: float) -> bool:
        status = self._status
        if status is None or status.seconds_left is None or self.is_lost:
            return False
        return status.duty in _AT_WORK and now_s - status.stamp_s < SILENT_S

    @property
    def is_on_layer(self) -> bool:
        return self._place_m[2] < self.berth.height_m + LAYER_SLACK_M

    @property
    def cells_ahead(self) -> tuple[int, ...]:
        return self.route.cells[self._counted :] if self.route else ()

    @property
    def member(self) -> Member:
        return replace(member_at_rest(self.berth, self._seconds_left), position_m=self._place_m)

    @property
    def spare_s(self) -> float:
        """What would be left of its time at the end of its route."""
        return self._seconds_left - route_seconds(self._plan, np.vstack([self._place_m, self.points_ahead_m]))

    @property
    def points_ahead_m(self) -> Floats:
        return self.route.points_m[max(self._reached, 1) :] if self.route else np.empty((0, 3))

    def needs(self, route: Route) -> bool:
        """One on the ground stays there until there is work. One that would fly what it flies now is left alone."""
        if self.route is None:
            return bool(route.cells)
        return not self._is_last or route.cells != self.cells_ahead

    def assign(self, route: Route, now_s: float, lift_m: float | None) -> ToDrone:
        """With a lift it is part of the high pass, after which the drone waits for another."""
        self._lift_m = lift_m or 0.0
        self.route, self.is_hovering, self._reached, self._counted = route, False, 0, 0
        return self._tell(route.points_m, now_s, last=lift_m is None)

    def hover(self, now_s: float, *, sinking: bool = False) -> ToDrone:
        self.is_hovering, self._lift_m = True, 0.0 if sinking else self._lift_m
        return self._tell(np.empty((0, 3)), now_s, last=False)

    def release(self, now_s: float) -> ToDrone:
        """Of one on the ground."""
        self.is_released = True
        return self._tell(np.empty((0, 3)), now_s, last=True)

    @property
    def stint(self) -> Stint:
        ended = self._ended
        trouble = ended.reason if ended and not ended.completed and not self.is_released else None
        track_m = tuple(map(vector3, _corners_m(np.array([*self._track_m, self._place_m]))))
        return Stint(
            self.berth.drone, self.berth.height_m, track_m, round(self._flown_s, 1), trouble, ended is not None
        )

    @property
    def _place_m(self) -> Vector3:
        if self._status is None or not self.has_flown:
            return self._track_m[0]
        x_m, y_m, z_m = self._status.position_m
        return x_m, y_m, max(z_m, 0.0)

    @property
    def _seconds_left(self) -> float:
        return (self._status.seconds_left or 0.0) if self._status else 0.0

    def _tell(self, points_m: Floats, now_s: float, *, last: bool) -> ToDrone:
        self._revision, self.told_s, self._is_last = self._revision + 1, now_s, last
        return ToDrone(self.berth.drone, Assignment(self._revision, points_m, self.berth.speed_mps, last, self._lift_m))


def _corners_m(path_m: Floats) -> Floats:
    """Douglas and Peucker's method. Shapely's heeds no heights."""
    kept, spans = {0, len(path_m) - 1}, [(0, len(path_m) - 1)]
    while spans:
        first, last = spans.pop()
        from_first_m, chord_m = path_m[first:last] - path_m[first], path_m[last] - path_m[first]
        shares = np.clip(from_first_m @ chord_m / max(chord_m @ chord_m, 1e-12), 0, 1)
        if (off_m := np.linalg.norm(from_first_m - shares[:, None] * chord_m, axis=1)).max() > _TRACK_BEND_M:
            kept.add(corner := first + int(off_m.argmax()))
            spans += [(first, corner), (corner, last)]
    return path_m[sorted(kept)]
