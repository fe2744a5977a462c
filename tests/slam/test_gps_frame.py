import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.geometry.geodesy import Takeoff
from app.geometry.pose import level_camera
from app.slam.metric.gps_frame import Probe, best_fit, fit_strides, origin_of
from app.slam.metric.mounting import steadied, tilt_from_climb_rad

TRUE = Takeoff(179.9999, -33.0, heading_deg=50.0)
X_AXIS_RAD = math.radians(90 - TRUE.heading_deg)
EAST_NORTH = Takeoff(TRUE.longitude_deg, TRUE.latitude_deg, 90.0)


def ring(error_m):
    """The true places of a lap, and what a receiver that wanders by so much made of them."""
    rng, times_s = np.random.default_rng(3), np.arange(0, 110, 0.5)
    level_m = 12 - 12 * np.exp(1j * times_s / 16)
    earth_m = level_m * np.exp(1j * X_AXIS_RAD)
    earth_m = np.column_stack([earth_m.real, earth_m.imag, 3 + times_s / 30])
    flown_m = earth_m + np.cumsum(rng.normal(0, 0.015, earth_m.shape), axis=0)
    fixes_deg = EAST_NORTH.to_earth(earth_m[:, :2] + error_m * np.sin(times_s[:, None] / (23, 31) + 1))
    rows = np.column_stack([times_s, flown_m, fixes_deg, 500 + earth_m[:, 2], np.full(len(times_s), error_m)])
    return np.column_stack([level_m.real, level_m.imag, earth_m[:, 2]]), [Probe(*row) for row in rows.tolist()]


def test_velocity_gives_scale_and_heading_though_the_fixes_wander():
    places_m, probes = ring(error_m=1.5)
    fit = best_fit(places_m / 1.2, probes)
    assert fit.scale == pytest.approx(1.2, rel=0.01)
    assert fit.scale_doubt < 0.015
    assert math.degrees(fit.x_axis_rad - X_AXIS_RAD) == pytest.approx(0, abs=0.7)


@pytest.mark.parametrize("error_m", [1.5, 0.02])
def test_the_origin_is_within_its_stated_error_whatever_the_compass_says(error_m):
    places_m, probes = ring(error_m)
    origin = origin_of(places_m, probes, X_AXIS_RAD + math.radians(6), best_fit(places_m, probes))
    misses_m = TRUE.to_mission(origin.to_earth(places_m[:, :2])) - places_m[:, :2]
    assert np.linalg.norm(misses_m, axis=1).mean() < origin.error_m < 1.2 * error_m + 0.2
    assert origin.altitude_m == pytest.approx(500, abs=0.01)


def test_a_hover_gives_no_scale():
    places_m, probes = ring(error_m=1.5)
    hovering = [each._replace(east_m=0.0, north_m=0.0, up_m=0.0) for each in probes]
    assert fit_strides(0 * places_m, hovering) is None


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(-3, 3), st.floats(0, 1.2), st.floats(-0.3, 0.3))
def test_a_gimbal_or_a_lean_is_taken_out_of_a_pose(yaw_rad, tilt_rad, pitch_rad):
    leaning = level_camera(np.ones(3), yaw_rad, tilt_rad - pitch_rad)
    at_rest = steadied(leaning, (pitch_rad, 0.0, tilt_rad), 0.2)
    assert at_rest.matrix == pytest.approx(level_camera(np.ones(3), yaw_rad, 0.2).matrix, abs=1e-9)


def test_a_climb_shows_how_a_fixed_camera_is_mounted():
    low, high = (level_camera(np.array([0.0, 0.0, z_m]), 1.0, 0.5) for z_m in (2.0, 3.5))
    assert tilt_from_climb_rad(low, high, stated_rad=0.0) == pytest.approx(0.5)
    assert tilt_from_climb_rad(low, high, stated_rad=0.45) == 0.45
