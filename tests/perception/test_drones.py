import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.geometry.camera import Camera
from app.geometry.pose import level_camera
from app.perception.drones import Box, climb_or_descend, load_drone_detector
from app.perception.drones_boxes import best_boxes, overlaps
from app.perception.drones_sightings import FIXED_AFTER_S, Sighting, Sightings
from app.training.drones.measure import LEAST_SCORE, average_precision
from app.training.drones.renders import TEST_SCENES, whole_pictures

CAMERA = Camera.centred(480, 360, 460)
LOOK_S = 1 / 3


def test_the_papers_box_gives_climb():
    assert climb_or_descend([[Box(201, 446, 352, 520)]], 640) == "climb"


def test_the_largest_box_of_any_camera_decides_and_a_tie_descends():
    low, high = Box(0, 200, 20, 210), Box(0, 20, 50, 40)
    assert climb_or_descend([[low], [], [low, high], []], 256) == "descend"
    assert climb_or_descend([[Box(0, 118, 9, 138)]], 256) == "descend"
    assert climb_or_descend([[], []], 256) is None


@given(st.lists(st.tuples(*[st.floats(-50, 150) | st.just(np.nan)] * 4, st.floats(0, 1)), max_size=12))
def test_kept_boxes_are_inside_the_picture_apart_and_best_first(rows):
    kept = best_boxes(np.reshape(rows, (-1, 5)), 100, 80)
    for index, box in enumerate(kept):
        assert 0 <= box.x0 < box.x1 <= 100 and 0 <= box.y0 < box.y1 <= 80
        assert all(box.score >= other.score for other in kept[index + 1 :])
        assert (overlaps(np.array(box), np.reshape(kept[index + 1 :], (-1, 5)))[0] < 0.5).all()


def test_the_shipped_detector_finds_unseen_drones_in_an_unseen_scene():
    drawn = whole_pictures(TEST_SCENES[0])
    found = load_drone_detector(least_score=LEAST_SCORE).detect(drawn[::2])
    assert average_precision(found, drawn[1::2]) > 0.8


@pytest.mark.parametrize("shape", [(1, 1), (5, 900), (720, 960)])
def test_a_blank_picture_of_any_shape_shows_no_drone(shape):
    assert load_drone_detector().detect([np.full((*shape, 3), 200, np.uint8)]) == [[]]


def seen(place_m, time_s, eye_m=(0, 0, 0), yaw_rad=0.0, span_m=0.45, score=0.9):
    pose = level_camera(np.array(eye_m), yaw_rad)
    centre = pose.inverse().apply(np.array(place_m, float))
    corners_px = CAMERA.project(centre + np.outer([-0.5, 0.5], (span_m, span_m / 3, 0)))
    return [Sighting.of(Box(*corners_px.ravel(), score), CAMERA, pose, time_s)]


def test_a_near_drone_takes_three_looks_to_confirm_also_while_the_camera_turns():
    sightings = Sightings()
    words = [sightings.judge(seen((4, 0, 0), look * LOOK_S, yaw_rad=0.4 * (look - 1))).near for look in range(3)]
    assert words == [False, False, True]
    assert not sightings.judge([]).near


@pytest.mark.parametrize(
    "place_at",
    [lambda look: (15, 0, 0), lambda look: (4, 1.8 * (look % 3 - 1), 0), lambda look: None if look % 2 else (4, 0, 0)],
)
def test_a_far_a_jumping_or_a_flickering_box_raises_no_alarm(place_at):
    sightings = Sightings()
    for look in range(20):
        assert not sightings.judge(seen(place_at(look), look * LOOK_S) if place_at(look) else []).near


@pytest.mark.parametrize(("ahead_m", "score", "alarm"), [(5, 0.65, False), (5, 0.75, True), (1, 0.75, False)])
def test_a_large_box_must_be_surer_than_a_small_one(ahead_m, score, alarm):
    sightings = Sightings()
    assert any(sightings.judge(seen((ahead_m, 0, 0), look * LOOK_S, score=score)).near for look in range(6)) == alarm


def after_staying_put(place_m):
    sightings = Sightings()
    return sightings, [sightings.judge(seen(place_m, time_s)) for time_s in np.arange(0, FIXED_AFTER_S + 2, LOOK_S)]


@given(st.floats(-3, 3), st.floats(0.2, 1.5))
def test_what_stayed_put_is_known_again_from_elsewhere(left_m, ahead_m):
    sightings, verdicts = after_staying_put((6.5, 0, 0))
    assert all(each.near for each in verdicts[2:60]) and verdicts[-1].fixed and not verdicts[-1].near
    view = (ahead_m, left_m, 0), np.arctan2(-left_m, 6.5 - ahead_m)
    assert not any(sightings.judge(seen((6.5, 0, 0), 60 + look * LOOK_S, *view)).near for look in range(6))


@pytest.mark.parametrize(("ahead_m", "span_m", "waits"), [(25, 5.0, False), (4, 0.8, True), (2, 0.4, True)])
def test_a_parked_car_is_told_from_a_drone_that_looks_as_wide_by_the_way_flown(ahead_m, span_m, waits):
    sightings = Sightings()
    verdicts = [
        sightings.judge(seen((ahead_m, 0.6, 0), time_s, (0, min(0.6 * time_s, 1.2), 0), span_m=span_m))
        for time_s in np.arange(0, 8, LOOK_S)
    ]
    assert all(each.near for each in verdicts[2:15]) and verdicts[-1].near == waits


@pytest.mark.parametrize(("ahead_m", "span_m", "waits"), [(8, 0.7, False), (4, 0.25, True)])
def test_what_stays_put_and_looks_close_is_passed_if_the_way_flown_shows_it_further_off(ahead_m, span_m, waits):
    sightings = Sightings()
    verdicts = [
        sightings.judge(seen((ahead_m, 0, 0), time_s, np.array([2, -1, 0]) * min(time_s / 4, 1), span_m=span_m))
        for time_s in np.arange(0, FIXED_AFTER_S + 5, LOOK_S)
    ]
    assert all(each.near for each in verdicts[3:55]) and verdicts[-1].near == waits


def test_it_is_traffic_again_once_it_comes_closer_and_always_when_close():
    sightings, _ = after_staying_put((6.5, 0, 0))
    assert [sightings.judge(seen((6.5 - 0.6 * look, 0, 0), 22 + look * LOOK_S)).near for look in range(5)][-1]
    assert after_staying_put((4, 0, 0))[1][-1].near
