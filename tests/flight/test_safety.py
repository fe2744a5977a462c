from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.flight.safety.rules import Action, Decision, Health, Limits, decide

LIMITS = Limits(ceiling_m=6.0, reserve_pct=25.0)
WELL = Health(telemetry_age_s=0.1, video_age_s=0.1, pose_age_s=0.2, battery_pct=80, height_m=2.0, way_home_s=20)
RETURNING = Decision(Action.RETURN, "Asked", "Asked")

healths = st.builds(
    Health,
    telemetry_age_s=st.floats(0, 2) | st.floats(0, 20),
    video_age_s=st.floats(0, 2) | st.floats(0, 20),
    pose_age_s=st.none() | st.floats(0, 30),
    battery_pct=st.floats(0, 100),
    height_m=st.floats(0, 8),
    way_home_s=st.floats(0, 150),
    homeward=st.booleans(),
    nearly_home=st.booleans(),
    outside_fence_m=st.just(0.0) | st.floats(0, 2),
    over_target=st.booleans(),
    waiting_s=st.floats(0, 20),
    failed_moves=st.integers(0, 8),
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
        ({"pose_age_s": 23}, Action.RETURN, "Tracking"),
        ({"pose_age_s": 23, "camera_faults": 1}, Action.RETURN, "camera"),
        ({"video_age_s": 2}, Action.HOLD, "video"),
        ({"video_age_s": 13, "pose_age_s": 13}, Action.RETURN, "Video"),
        ({"video_age_s": 13, "pose_age_s": None}, Action.LAND, "Video"),
        ({"telemetry_age_s": 2}, Action.HOLD, "telemetry"),
        ({"telemetry_age_s": 13}, Action.RETURN, "Telemetry"),
        ({"telemetry_age_s": 13, "video_age_s": 13}, Action.HOLD, "link"),
        ({"telemetry_age_s": 16, "video_age_s": 16}, Action.LAND, "link"),
        ({"battery_pct": 31}, Action.CONTINUE, ""),
        ({"battery_pct": 30}, Action.RETURN, "battery"),
        ({"battery_pct": 45, "way_home_s": 100}, Action.RETURN, "battery"),
        ({"battery_pct": 12}, Action.LAND, "battery"),
        ({"battery_pct": 12, "asked_to_hold": "Asked"}, Action.LAND, "battery"),
        ({"battery_pct": 12, "over_target": True}, Action.RETURN, "battery"),
        ({"temperature_c": 91}, Action.RETURN, "cool"),
        ({"outside_fence_m": 0.1}, Action.RETURN, "fence"),
        ({"outside_fence_m": 2}, Action.LAND, "fence"),
        ({"height_m": 6.5}, Action.RETURN, "ceiling"),
        ({"height_m": 8}, Action.LAND, "ceiling"),
        ({"over_target": True}, Action.RETURN, "target"),
        ({"drift_mps": 0.35}, Action.RETURN, "still air"),
        ({"waiting_s": 16, "waiting_for": "The planner is silent"}, Action.RETURN, "planner"),
        ({"failed_moves": 3}, Action.CONTINUE, ""),
        ({"failed_moves": 4, "failure": "Too dark"}, Action.RETURN, "Too dark"),
        ({"failed_moves": 7, "failure": "Too dark"}, Action.LAND, "Too dark"),
        ({"failed_moves": 2, "drifting_into_something": True}, Action.LAND, "failed"),
        ({"camera_faults": 3}, Action.CONTINUE, ""),
        ({"camera_faults": 4}, Action.RETURN, "camera"),
        ({"telemetry_doubted_s": 26}, Action.RETURN, "Telemetry disagrees"),
        ({"scale_error": 0.4}, Action.RETURN, "scale"),
        ({"tracking_losses": 6}, Action.RETURN, "6 times"),
        ({"landing_by_itself": True}, Action.LAND, "by itself"),
        ({"asked_to_return": "Asked", "pose_age_s": None}, Action.LAND, "Asked"),
        ({"asked_to_return": "Asked", "pose_age_s": 4}, Action.HOLD, "Tracking"),
        ({"asked_to_return": "Asked", "pose_age_s": 4, "homeward": True, "nearly_home": True}, Action.RETURN, "Asked"),
        ({"asked_to_return": "Asked", "pose_age_s": 10, "homeward": True}, Action.RETURN, "Asked"),
        ({"asked_to_land": "Down", "asked_to_hold": "Stay", "over_target": True}, Action.LAND, "Down"),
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
    assert decide(RETURNING, replace(WELL, waiting_s=5, pose_age_s=30), LIMITS).action is Action.LAND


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


@given(healths, st.sampled_from(["way_home_s", "height_m", "outside_fence_m", "waiting_s"]), st.floats(0, 9))
def test_worse_news_never_gives_a_milder_action(health, field, more):
    worse = replace(health, **{field: getattr(health, field) + more}, battery_pct=health.battery_pct - more)
    assert decide(RETURNING, worse, LIMITS).action >= decide(RETURNING, health, LIMITS).action
    assert decide(Decision(), worse, LIMITS).action >= decide(Decision(), health, LIMITS).action


@given(healths)
def test_no_scan_goes_on_with_a_stale_input(health):
    if (
        max(health.telemetry_age_s, health.video_age_s) > LIMITS.stale_s
        or (health.pose_age_s or 0) > LIMITS.pose_stale_s
    ):
        decision = decide(Decision(), replace(health, homeward=False), LIMITS)
        assert decision.action is not Action.CONTINUE


@given(healths, st.sampled_from([Decision(), RETURNING]))
def test_no_failsafe_lands_on_the_target_while_the_drone_can_still_fly(health, previous):
    flying = replace(health, over_target=True, pose_age_s=health.pose_age_s or 0.0, telemetry_age_s=0.0)
    assert decide(previous, flying, LIMITS).action is not Action.LAND or health.battery_pct <= LIMITS.empty_pct
