from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.flight.safety import Action, Decision, Health, Limits, decide

LIMITS = Limits(ceiling_m=6.0, reserve_pct=25.0)
WELL = Health(telemetry_age_s=0.1, video_age_s=0.1, pose_age_s=0.2, battery_pct=80, height_m=2.0, way_home_s=20)
RETURNING = Decision(Action.RETURN, "Asked", "Asked")

healths = st.builds(
    Health,
    telemetry_age_s=st.floats(0, 7),
    video_age_s=st.floats(0, 11),
    pose_age_s=st.none() | st.floats(0, 16),
    battery_pct=st.floats(0, 100),
    height_m=st.floats(0, 8),
    way_home_s=st.floats(0, 150),
    outside_fence_m=st.just(0.0) | st.floats(0, 2),
    waiting_s=st.floats(0, 20),
    asked_to_hold=st.none() | st.just("Asked"),
    asked_to_return=st.none() | st.just("Asked"),
)


@pytest.mark.parametrize(
    ("change", "action", "word"),
    [
        ({}, Action.CONTINUE, ""),
        ({"pose_age_s": None}, Action.CONTINUE, ""),
        ({"pose_age_s": 2.2}, Action.CONTINUE, ""),
        ({"pose_age_s": 4}, Action.HOLD, "Tracking"),
        ({"pose_age_s": 16}, Action.LAND, "Tracking"),
        ({"video_age_s": 2}, Action.HOLD, "video"),
        ({"video_age_s": 11, "pose_age_s": 11}, Action.LAND, "Video"),
        ({"telemetry_age_s": 2}, Action.HOLD, "telemetry"),
        ({"telemetry_age_s": 7}, Action.LAND, "Telemetry"),
        ({"battery_pct": 31}, Action.CONTINUE, ""),
        ({"battery_pct": 30}, Action.RETURN, "battery"),
        ({"battery_pct": 45, "way_home_s": 100}, Action.RETURN, "battery"),
        ({"battery_pct": 45, "way_home_s": 100, "way_on_s": 30}, Action.CONTINUE, ""),
        ({"battery_pct": 36, "way_home_s": 100, "way_on_s": 30}, Action.RETURN, "battery"),
        ({"battery_pct": 12}, Action.LAND, "battery"),
        ({"battery_pct": 12, "asked_to_hold": "Asked"}, Action.LAND, "battery"),
        ({"airborne_s": 410}, Action.RETURN, "minutes"),
        ({"outside_fence_m": 0.1}, Action.RETURN, "fence"),
        ({"outside_fence_m": 2}, Action.LAND, "fence"),
        ({"height_m": 6.5}, Action.RETURN, "ceiling"),
        ({"height_m": 8}, Action.LAND, "ceiling"),
        ({"over_target": True}, Action.RETURN, "target"),
        ({"waiting_s": 16, "waiting_for": "The planner is silent"}, Action.RETURN, "planner"),
        ({"failed_moves": 2}, Action.CONTINUE, ""),
        ({"failed_moves": 3, "failure": "Too dark"}, Action.LAND, "Too dark"),
        ({"stray_moves": 2}, Action.LAND, "camera"),
        ({"tracking_losses": 6}, Action.RETURN, "6 times"),
        ({"landing_by_itself": True}, Action.LAND, "by itself"),
        ({"asked_to_return": "Asked", "pose_age_s": None}, Action.LAND, "Asked"),
        ({"asked_to_return": "Asked", "pose_age_s": 4}, Action.HOLD, "Tracking"),
        ({"asked_to_land": "Down", "asked_to_hold": "Stay"}, Action.LAND, "Down"),
    ],
)
def test_each_rule(change, action, word):
    decision = decide(Decision(), replace(WELL, **change), LIMITS)
    assert decision.action is action
    assert word in decision.reason


def test_a_return_goes_on_after_a_hold():
    held = decide(RETURNING, replace(WELL, video_age_s=2), LIMITS)
    assert held.action is Action.HOLD
    assert decide(held, WELL, LIMITS) == RETURNING


def test_a_return_that_cannot_move_becomes_a_landing():
    assert decide(RETURNING, replace(WELL, waiting_s=16), LIMITS).action is Action.LAND


@given(st.lists(healths, min_size=1, max_size=5))
def test_landing_and_returning_are_never_taken_back(history):
    decision = Decision()
    for health in [*history, WELL]:
        previous, decision = decision, decide(decision, health, LIMITS)
        if previous.action is Action.LAND:
            assert decision == previous
        if previous.return_reason:
            assert decision.action is not Action.CONTINUE
        assert bool(decision.reason) == (decision.action is not Action.CONTINUE)


@given(healths, st.sampled_from(["telemetry_age_s", "video_age_s", "height_m", "outside_fence_m"]), st.floats(0, 9))
def test_worse_news_never_gives_a_milder_action(health, field, more):
    worse = replace(health, **{field: getattr(health, field) + more}, battery_pct=health.battery_pct - more)
    assert decide(Decision(), worse, LIMITS).action >= decide(Decision(), health, LIMITS).action
