import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from app.depth.interface import Bracket
from app.depth.live.clear_range import clear_range
from app.depth.live.guesses import guessed_clear_m, guessed_wall_m
from app.depth.sky import rises_of
from app.geometry.flight_plan import LOWEST_ROOF_M
from tests.depth.test_clear_range import SKIES, landscape

SHAPE = (156, 208)
UNLIMITED = np.full(SHAPE, np.inf, np.float32)


def blank_wall(wall_m):
    """Stereo has the floor, up to the wall's foot."""
    measured_m = np.zeros(SHAPE, np.float32)
    measured_m[110:] = np.linspace(wall_m, 1.5, 46)[:, None]
    return measured_m


def guess_of(measured_m, wall_m):
    return np.where(measured_m > 0, measured_m, np.float32(wall_m))


def test_the_space_before_a_blank_wall_is_clear_to_well_short_of_it():
    clear_m = guessed_clear_m(guess_of(blank_wall(4.0), 4.0), blank_wall(4.0), UNLIMITED)[:100]
    assert 3.0 < clear_m.min() <= clear_m.max() < 3.6


@settings(max_examples=20, deadline=None, derandomize=True)
@given(wall_m=st.floats(2, 9), error=st.floats(0.5, 4), furthest_m=st.floats(0, 9))
def test_however_wrong_a_guess_it_frees_nothing_past_what_was_measured(wall_m, error, furthest_m):
    measured_m, limit_m = blank_wall(wall_m), np.full(SHAPE, furthest_m, np.float32)
    clear_m = guessed_clear_m(guess_of(measured_m, error * wall_m), measured_m, limit_m)
    assert clear_m.max() <= min(wall_m, furthest_m, 7.0) + 1e-4
    assert (clear_m[110:] < measured_m[110:]).all()


def test_a_guess_frees_nothing_where_nothing_is_measured_or_the_measured_belies_it():
    measured_m = blank_wall(4.0)
    measured_m[:, 150:] = 0
    measured_m[40:50, 40:50] = 2.0
    clear_m = guessed_clear_m(guess_of(blank_wall(4.0), 4.0), measured_m, UNLIMITED)
    assert not clear_m[:, 155:].any()
    assert not clear_m[30:60, 30:60].any()
    assert clear_m[50, 110] > 3


def test_a_house_seen_over_a_blank_wall_does_not_bear_out_a_guess_that_is_too_far():
    measured_m = blank_wall(6.0)
    measured_m[:20] = 9.0
    assert guessed_clear_m(guess_of(measured_m, 8.0), measured_m, UNLIMITED)[25:].max() < 6.0


def test_a_wall_is_guessed_only_where_the_measured_floor_ends():
    measured_m, nothing = blank_wall(6.0), np.zeros(SHAPE, np.float32)
    assert (guessed_wall_m(guess_of(measured_m, 6.0), measured_m, nothing)[:100] >= 6.0).all()
    assert not guessed_wall_m(guess_of(measured_m, 4.0), measured_m, nothing).any()


def highest_clear_m(sky, skyline_m):
    view, near_m = landscape(SKIES[sky])
    near_m = np.minimum(near_m, 12.0)
    near_m[22:30] = skyline_m
    bracket = Bracket(near_m, np.float32(np.where(near_m > 0, 1.1 * near_m, np.inf)))
    clear_m = clear_range(view, bracket, np.zeros_like(near_m), None, may_be_indoors=True)[0]
    return float((view.mission_from_camera.translation[2] + clear_m * rises_of(view))[:18].max())


def test_a_pale_ceiling_that_ends_on_a_far_wall_does_not_pass_for_sky():
    assert highest_clear_m("overcast", skyline_m=12.0) <= LOWEST_ROOF_M


def test_sky_that_is_blue_or_has_tall_things_before_it_does():
    assert min(highest_clear_m("clear", 12.0), highest_clear_m("overcast", 90.0)) > 3.2
