"""The free space of a Go to, which may be under a ceiling and also takes a network's word."""

from dataclasses import replace

import numpy as np
import pytest

from app.geometry.flight_plan import LOWEST_ROOF_M
from app.geometry.goto_plan import GotoPlan
from app.mapping.sight import Guess
from app.mapping.space.voxels import Space, State
from tests.mapping.sights import climb, sight

PLAN = GotoPlan((12.0, 0.0, 1.2), detour_m=3.0)
CEILING = ((-5, -9, 2.9), (30, 9, 3.1))
WALL = ((4, -9, -1), (4.4, 9, 3))


def seen(boxes, views=None):
    space = Space(PLAN)
    for position_m, yaw_rad in views or climb():
        space.add(sight(boxes, position_m, yaw_rad))
    return space


def column(space, x_m):
    return tuple(((np.array([x_m, 0.1]) - space.origin_m[:2]) // space.cell_m).astype(int))


def guessed(blind, clear_m=0.0, wall_m=0.0):
    """Stereo finds nothing."""
    nothing = np.zeros_like(blind.depth_m)
    return replace(blind, depth_m=nothing, clear_m=nothing, guess=Guess(nothing, nothing + clear_m, nothing + wall_m))


def test_a_ceiling_is_flown_under_and_nothing_above_it_is_presumed():
    space = seen([CEILING])
    columns = space.columns(0, 0)
    assert columns.occupied_from_m[column(space, 7.0)] == pytest.approx(2.8, abs=0.01)
    assert columns.free_to_m[column(space, 7.0)] > 2.0
    assert columns.free_to_m.max() <= 2.9


def test_more_than_a_rooms_height_is_presumed_only_once_higher_space_has_been_seen():
    assert Space(PLAN).columns(0, 0).free_to_m.max() == pytest.approx(LOWEST_ROOF_M, abs=0.01)
    outdoors = seen([])
    assert outdoors.columns(0, 0).free_to_m[column(outdoors, 0.1)] > 2.9


def test_a_guess_frees_unknown_space_but_never_what_was_measured():
    measured, unknown = seen([WALL]), Space(PLAN)
    occupied = measured.states() == State.OCCUPIED
    for _ in range(8):
        for space in (measured, unknown):
            space.add(guessed(sight([], (0, 0, 1.7), 0.0), clear_m=5.0))
    assert (unknown.states() == State.FREE)[occupied].any()
    assert (measured.states() == State.OCCUPIED)[occupied].all()


def test_a_measurement_overrules_any_number_of_guesses():
    space = Space(PLAN)
    for _ in range(8):
        space.add(guessed(sight([], (0, 0, 1.7), 0.0), clear_m=5.0))
    space.add(sight([WALL], (0, 0, 1.7), 0.0))
    assert space.columns(0, 0).occupied_from_m[column(space, 4.1)] < 1.0


@pytest.mark.parametrize("is_real", [True, False])
def test_a_wall_from_afar_stands_until_it_is_seen_from_near(is_real):
    far_wall = ((8, -9, -1), (8.4, 9, 3))
    space = seen([far_wall])
    assert space.columns(0, 0).occupied_from_m[column(space, 8.1)] < 1.0
    for height_m in (1.0, 1.5, 2.0, 2.4):
        space.add(sight([far_wall] if is_real else [((8.6, -9, -1), (9, 9, 3))], (3.2, 0, height_m), 0.0))
    assert (space.columns(0, 0).occupied_from_m[column(space, 8.1)] < 1.6) == is_real


def test_a_guessed_wall_does_not_close_space_that_was_seen_to_be_free():
    space = seen([])
    free = space.states() == State.FREE
    space.add(guessed(sight([], (0, 0, 1.7), 0.0), wall_m=4.0))
    assert (space.states() == State.FREE)[free].all()


def test_a_guessed_wall_takes_back_what_an_earlier_guess_freed():
    space, blind = Space(PLAN), sight([], (0, 0, 1.7), 0.0)
    space.add(guessed(blind, clear_m=6.0))
    space.add(guessed(blind, wall_m=4.0))
    assert min(space.columns(0, 0).occupied_from_m[column(space, x_m)] for x_m in (3.9, 4.1)) < 1.6


def test_an_awning_seen_from_afar_is_still_there_when_the_drone_is_under_it():
    space = seen([((8, -1.5, 2.9), (9.6, 1.5, 3.1))], [((x_m, 0, 2.0), 0.0) for x_m in np.arange(0, 9, 0.5)])
    assert space.columns(0, 0).occupied_from_m[column(space, 8.1)] < 3.0


def test_a_small_thing_counts_however_often_its_space_was_freed_and_when_it_is_out_of_view():
    space, thing = seen([], climb() * 2), ((4.03, 0.04, 1.44), (4.17, 0.16, 1.56))
    space.add(sight([thing], (1.0, 0, 1.7), 0.0))
    space.add(sight([thing], (3.8, -1.0, 1.7), 0.0))
    assert space.columns(0, 0).free_to_m[column(space, 4.1)] < 1.5
