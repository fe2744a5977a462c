from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from app.flight.safety.rules import ANOTHER_DRONE, Action, Decision, decide
from app.flight.safety.traffic import GONE_S, STALE_S, WAIVED_S, TrafficWatch
from app.messages import Order, Phase, Traffic
from tests.flight.rig import fly
from tests.flight.test_manual import moved_m, statuses
from tests.flight.test_pilot import ordering
from tests.flight.test_safety import LIMITS, RETURNING, WELL, healths


@given(healths, st.sampled_from([Decision(), RETURNING]))
def test_another_drone_only_ever_turns_going_on_into_a_hold(health, previous):
    alone, met = (decide(previous, replace(health, traffic_near=near), LIMITS) for near in (False, True))
    assert met == (Decision(Action.HOLD, ANOTHER_DRONE) if alone.action is Action.CONTINUE else alone)


@given(st.lists(st.booleans(), min_size=1, max_size=30))
def test_no_pattern_of_alarms_holds_the_drone_for_longer_than_its_patience(pattern):
    watch, decision, held_s = TrafficWatch(), Decision(), 0
    for now_s in range(400):
        watch.hear(Traffic(now_s, pattern[now_s % len(pattern)]), now_s)
        health = replace(WELL, traffic_near=watch.is_near(now_s), held_for_traffic_s=watch.held_s)
        decision = decide(decision, health, LIMITS)
        watch.count(now_s, holding=decision.reason == ANOTHER_DRONE)
        held_s += decision.action is Action.HOLD
    assert held_s <= LIMITS.traffic_patience_s + 2
    assert decision.action is Action.RETURN if held_s > LIMITS.traffic_patience_s + 1 else not watch.is_near(405)


@given(st.floats(-5, 10), st.floats(0, 10))
def test_an_alarm_counts_only_if_fresh_and_lapses_by_itself(age_s, later_s):
    watch, stamp_s = TrafficWatch(), 100 - age_s
    watch.hear(Traffic(stamp_s, near=True), 100)
    watch.hear(Traffic(100, near=False), 100)
    assert watch.is_near(100 + later_s) == (0 <= 100 - stamp_s <= STALE_S and 100 + later_s - stamp_s < GONE_S)


def test_the_operator_can_waive_an_alarm_for_a_while():
    watch = TrafficWatch()
    watch.waive(0)
    for now_s, heeded in ((1, False), (WAIVED_S + 1, True)):
        watch.hear(Traffic(now_s, near=True), now_s)
        assert watch.is_near(now_s) == heeded


def test_the_pilot_holds_goes_on_by_itself_and_yields_to_resume_the_sticks_and_return():
    orders = ordering((32, Order.RESUME), (34, Order.MANUAL), (36, Order.RETURN), (39, Order.LAND))

    def sentry(flown_s, now_s):
        return [Traffic(now_s, near=flown_s < 4 or 19 < flown_s < 21 or flown_s > 30)]

    flight = fly(operator=sentry, tamper=orders)
    spells = (4, 19), (19.3, 24.8), (25.3, 30), (30.3, 32), (32.3, 34), (34.3, 36), (36.3, 39)
    before, *later = ({each.phase for each in statuses(flight, *spell)} for spell in spells)
    assert Phase.HOLDING not in before
    assert later == [{phase} for phase in (*[Phase.HOLDING, Phase.SCANNING] * 2, Phase.MANUAL, Phase.RETURNING)]
    assert statuses(flight, 20, 21)[0].detail == ANOTHER_DRONE
    assert moved_m(flight, 21.5, 24.8) < 0.3 < moved_m(flight, 25, 30)
