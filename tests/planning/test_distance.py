import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.planning.orbit.distance import above_ground, fit_ground, measure_distance

ORIGIN = np.zeros(2)


def wall_m(x_m, stacked):
    along_m = np.repeat(np.arange(-2, 2.01, 0.08), stacked)
    return np.column_stack([np.full_like(along_m, x_m), along_m])


def yard_m(slope, ground_points, seed):
    """Sloping ground and, standing on it, a hut's walls. Returns the points and their true heights."""
    random = np.random.default_rng(seed)
    turns = random.uniform(0, math.tau, 4000)
    walls_m = np.column_stack([6 + 1.5 * np.cos(turns), 1.5 * np.sin(turns), random.uniform(0, 2.4, 4000)])
    points_m = np.vstack([walls_m, random.uniform((1, -5, 0), (11, 5, 0), (ground_points, 3))])
    heights_m = points_m[:, 2].copy()
    points_m[:, 2] += points_m[:, :2] @ slope + random.normal(0, 0.03, len(points_m))
    return points_m, heights_m


@pytest.mark.parametrize("stacked", [3, 30, 100])
def test_a_wall_measures_the_same_at_any_density(stacked):
    distance = measure_distance(wall_m(3.0, stacked), ORIGIN)
    assert distance.mean_m == pytest.approx(3.0, abs=0.02)
    assert distance.nearest_m == pytest.approx([3.0, 0.0])


def test_floaters_are_left_out_of_the_mean():
    distance = measure_distance(np.vstack([wall_m(3.0, 5), [[1.0, 0.0], [1.5, 0.2]]]), ORIGIN)
    assert distance.kept <= 28
    assert distance.mean_m == pytest.approx(3.0, abs=0.01)  # Divided by 30, as printed, it would read 2.8.
    assert distance.nearest_m[0] == 3.0


@pytest.mark.parametrize("count", [0, 1, 29])
def test_too_few_points_give_no_measurement(count):
    assert measure_distance(np.ones((count, 2)), ORIGIN) is None


@given(seed=st.integers(0, 10**6), count=st.integers(30, 300))
def test_the_mean_is_that_of_the_nearest_thirty_inside_the_quartile_bounds(seed, count):
    points_m = np.random.default_rng(seed).standard_cauchy((count, 2)) + 5
    nearest_m = np.sort(np.linalg.norm(points_m, axis=1))[:30]
    first, third = np.percentile(nearest_m, [25, 75])
    kept_m = nearest_m[np.abs(nearest_m - (first + third) / 2) <= 2 * (third - first)]
    distance = measure_distance(points_m, ORIGIN)
    assert (distance.mean_m, distance.kept) == (pytest.approx(kept_m.mean()), len(kept_m))
    assert np.linalg.norm(distance.nearest_m) == pytest.approx(kept_m[0])


@given(
    slope_deg=st.floats(0, 8),
    downhill_rad=st.floats(0, math.tau),
    ground_points=st.sampled_from([300, 10_000]),
    seed=st.integers(0, 100),
)
def test_sloping_ground_goes_and_the_walls_stay(slope_deg, downhill_rad, ground_points, seed):
    slope = math.tan(math.radians(slope_deg)) * np.array([math.cos(downhill_rad), math.sin(downhill_rad)])
    points_m, heights_m = yard_m(slope, ground_points, seed)
    kept = np.isin(points_m[:, 0], above_ground(points_m)[:, 0])
    assert not kept[heights_m == 0].any()
    assert kept[heights_m > 0.4].all()


def test_a_deck_larger_than_the_seen_ground_is_not_taken_for_it():
    random = np.random.default_rng(0)
    deck_m = random.uniform((4, -2, 0.7), (8, 2, 0.7), (2500, 3))
    ground_m = random.uniform((1, -4, 0), (4, 4, 0), (1000, 3))
    assert len(above_ground(np.vstack([deck_m, ground_m]))) == len(deck_m)


def test_wild_points_under_the_ground_do_not_tilt_it():
    points_m, _ = yard_m(np.array([0.05, 0.0]), 5000, seed=0)
    wild_m = np.random.default_rng(0).uniform((1, -5, -3), (11, 5, 0), (150, 3))
    assert fit_ground(np.vstack([points_m, wild_m])) == pytest.approx([0.05, 0, 0], abs=0.02)


def test_with_no_ground_in_the_cloud_the_take_off_level_stands_in():
    points_m, heights_m = yard_m(np.zeros(2), 0, seed=0)
    high_m = points_m[heights_m > 1.9]
    assert len(above_ground(high_m)) == len(high_m)


def test_empty_and_broken_clouds():
    assert above_ground(np.empty((0, 3))).shape == (0, 3)
    assert above_ground(np.array([[1, 1, np.inf], [np.nan, 1, 1], [1, 1, 1]])).tolist() == [[1, 1, 1]]
