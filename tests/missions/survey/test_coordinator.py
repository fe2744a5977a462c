"""Against drones that are only points, which move straight at their speed."""

from dataclasses import replace

import numpy as np
import shapely

from app.flight.fleet.berths import Pad, assign_berths
from app.geometry.buildings import Building
from app.geometry.survey_plan import Route
from app.messages import Duty, FlightEnded, FromDrone, MemberStatus, ToDrone, vector3
from app.messages.survey import Spotted
from app.missions.survey.coordinator import Coordinator
from app.missions.survey.hand import Hand
from tests.missions.survey.hamlet import FRAME, PLAN

ALL = frozenset(range(len(PLAN.grid)))
EVERYWHERE = tuple(Building(shapely.Point(centre_m).buffer(3), 0.9) for centre_m in PLAN.grid.centres_m)
_STEP_S = 0.5


class Dot:
    def __init__(self, berth, budget_s):
        self.berth, self.left_s, self.at_m = berth, budget_s, np.array([*berth.pad.place_m, 0.0])
        self.assignments, self.done, self.duty, self.dropped_out = [], 0, Duty.WAITING, None

    def move(self):
        if not self.assignments or self.duty is Duty.DOWN or self.dropped_out:
            return
        task, self.duty, self.left_s = self.assignments[-1], Duty.WORKING, self.left_s - _STEP_S
        self.at_m[2] += np.clip(self.berth.height_m + task.lift_m - self.at_m[2], -1.0, 10.0)
        while (
            self.done < len(task.points_m)
            and (to_go_m := np.hypot(*task.points_m[self.done, :2] - self.at_m[:2])) < 0.1
        ):
            self.done += 1
        if self.done < len(task.points_m):
            self.at_m[:2] += (task.points_m[self.done, :2] - self.at_m[:2]) * min(_STEP_S * task.speed_mps / to_go_m, 1)
        elif task.last:
            self.duty, self.dropped_out = Duty.DOWN, "The route is flown"

    def status(self, now_s):
        placed = now_s, vector3(self.at_m), (0, 0, 0), 0.0, 1.0
        task = len(self.assignments), self.done, self.dropped_out
        return FromDrone(self.berth.drone, MemberStatus(now_s, self.duty, *placed, 100.0, self.left_s, *task))


def fly(known, meddle=lambda now_s, dots: [], plan=PLAN):
    """Gives the drones and the flight's last log."""
    berths = assign_berths(plan, [Pad(index + 1, pad_m) for index, pad_m in enumerate(plan.pads_m)])
    dots, logs = [Dot(berth, plan.budget_s) for berth in berths], []
    coordinator = Coordinator(plan, FRAME, berths, known, keep=lambda log, _: logs.append(log))
    for now_s in np.arange(0, plan.budget_s, _STEP_S).tolist():
        for said in coordinator.step([*meddle(now_s, dots), *(dot.status(now_s) for dot in dots)], now_s):
            if isinstance(said, ToDrone):
                dots[said.drone - 1].assignments.append(said.message)
                dots[said.drone - 1].done = min(len(said.message.points_m), 1)
        if all(dot.dropped_out for dot in dots):
            coordinator.step([FlightEnded(now_s, True, True, "")], now_s)
            return dots, logs[-1]
        for dot in dots:
            dot.move()
    raise AssertionError("The survey did not end in its time.")


def test_with_no_news_each_drone_gets_one_route_and_every_cell_is_done():
    dots, log = fly(Spotted(EVERYWHERE, ALL, frozenset()))
    assert [len(dot.assignments) for dot in dots] == [1, 1, 1]
    assert (set(log.passed), log.has_work_left) == (ALL, False)


def test_the_others_take_over_from_one_that_drops_out():
    def meddle(now_s, dots):
        dots[0].dropped_out = "Taken over" if now_s >= 6 else None
        return []

    dots, log = fly(Spotted(EVERYWHERE, ALL, frozenset()), meddle)
    assert (set(log.passed), log.has_work_left) == (ALL, False)
    assert max(len(dot.assignments) for dot in dots) == 2


def test_a_bare_region_gets_a_high_pass_and_then_a_look_at_what_it_found():
    heights_m = []

    def meddle(now_s, dots):
        heights_m.append([dot.at_m[2] for dot in dots])
        is_close = [
            np.hypot(*dot.at_m[:2] - PLAN.grid.centres_m[7]) < 8 and dot.at_m[2] < dot.berth.height_m + 6
            for dot in dots
        ]
        seen.update([7] * (now_s > 10 and any(is_close)))
        return [Spotted(EVERYWHERE[7:8], ALL, frozenset(seen))] if now_s > 10 else []

    seen = set()
    dots, log = fly(Spotted((), frozenset(), frozenset()), meddle)
    assert len({dot.assignments[0].lift_m for dot in dots if dot.assignments[0].points_m.size}) == 1
    assert np.max(heights_m, axis=0)[0] >= 1.5 * PLAN.height_m
    assert (seen, log.has_work_left) == ({7}, False)


def test_a_cell_whose_picture_never_comes_is_tried_once_more_and_no_further():
    blind = Spotted(EVERYWHERE, ALL, ALL - {5})
    near = []

    def meddle(now_s, dots):
        near.append(any(np.hypot(*dot.at_m[:2] - PLAN.grid.centres_m[5]) < 3 for dot in dots))
        return [blind]

    fly(blind, meddle, replace(PLAN, speed_mps=2.0))
    assert np.count_nonzero(np.diff(near, prepend=False) & near) == 2


def test_a_drone_that_is_not_needed_stays_on_the_ground():
    dots, _ = fly(Spotted(EVERYWHERE, ALL, ALL - {0}))
    assert sorted(len(dot.assignments[0].points_m) > 0 for dot in dots) == [False, False, True]


def test_the_high_pass_of_one_that_drops_out_is_flown_by_the_others_from_as_high():
    def meddle(now_s, dots):
        dots[0].dropped_out = "Taken over" if now_s >= 2 else None
        return []

    dots, log = fly(Spotted((), frozenset(), frozenset()), meddle)
    lifts_m = [task.lift_m for dot in dots[1:] for task in dot.assignments if task.points_m.size and not task.last]
    assert (len(lifts_m) > 2, set(lifts_m)) == (True, {dots[0].assignments[0].lift_m})
    assert not log.has_work_left


def test_the_last_cell_counts_when_the_route_ends_as_the_drone_turns_home():
    hand = Hand(PLAN, assign_berths(PLAN, [Pad(1, (0.0, 0.0))])[0])
    hand.assign(Route(1, np.array([(0.0, 0, 0), (9, 0, 0), (0, 0, 0)]), 60.0, (4,), (9.0,)), 0.0, None)
    status = MemberStatus(1.0, Duty.RETURNING, 1.0, (8, 0, 2), (0, 0, 0), 0.0, 1.0, 100.0, 99.0, 1, 2, "Called home")
    assert hand.hear(status) == ()
    assert hand.hear(replace(status, done=3)) == (4,)
