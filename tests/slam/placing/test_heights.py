import numpy as np
import pytest

from app.capture.flight_log import FlightLog
from app.geometry.pose import camera_yaw_rad, level_camera
from app.slam.placing.scale import NoScale
from tests.slam.placing.worlds import centres, orbit, placed, scale_error, tilt_deg, tracked, yard

FRAMES_S = np.arange(300) / 10
RINGS = orbit(4, np.interp(FRAMES_S, [0, 2, 5, 15, 19, 30], [0.8, 0.8, 1.5, 1.5, 2.6, 2.6]), turn_rad=12)


def log_of(poses, *columns, before_s=0.6, after_s=0.0, shares_clock=True):
    """A Tello's: ranges in centimetres, and heights in decimetres that count from the first hover."""
    times_s = np.arange(-before_s, FRAMES_S[-1] + after_s, 0.1)
    z_m = np.interp(times_s, FRAMES_S, centres(poses)[:, 2])
    readings = {
        "range": np.round(z_m + np.random.default_rng(0).normal(0, 0.015, len(z_m)), 2),
        "height": np.round(z_m - z_m[0], 1),
        "yaw": 2 - np.interp(times_s, FRAMES_S, np.unwrap([camera_yaw_rad(pose) for pose in poses])),
    }
    readings = [values if name in columns else np.nan * values for name, values in readings.items()]
    return FlightLog(times_s + before_s, *readings, FRAMES_S, shares_clock)


@pytest.mark.parametrize(("column", "source", "most"), [("range", "range", 0.02), ("height", "odometry", 0.05)])
@pytest.mark.parametrize("clock", [{}, {"before_s": 47.3, "after_s": 20, "shares_clock": False}])
def test_climbs_give_the_scale_whenever_the_log_began(column, source, most, clock):
    result = placed(tracked(RINGS, yard(4, ground=False)), log=log_of(RINGS, column, **clock))
    assert result.scale_source == source
    assert scale_error(result) < most < result.scale_doubt < 2 * most
    assert tilt_deg(result, RINGS) < 2


def test_furniture_under_the_range_finder_is_left_out():
    log = log_of(RINGS, "range")
    log.range_m[230:255] -= 0.7
    assert scale_error(placed(tracked(RINGS, yard(4, ground=False)), log=log)) < 0.02


def test_level_flight_needs_a_range_and_ground_in_view():
    poses = orbit(4, np.full(300, 1.5))
    log = log_of(poses, "range", "height", "yaw", before_s=30, shares_clock=False)
    result = placed(tracked(poses, yard(4)), log=log)
    assert result.scale_source == "range"
    assert scale_error(result) < 0.02
    assert placed(tracked(poses, yard(4, ground=False)), log=log).scale_source is None
    another_flight = tracked(orbit(4, np.full(300, 1.5), turn_rad=2), yard(4))
    assert "yaw does not turn" in placed(another_flight, log=log).warnings[0]


def test_a_climb_past_a_wall_stands_the_model_up():
    poses = [level_camera([-3, 0, z], 0) for z in np.interp(FRAMES_S, [0, 10, 20, 30], [1, 1, 2, 2])]
    wall = np.random.default_rng(0).uniform((0, -2, 0), (0, 2, 3), (500, 3))
    result = placed(tracked(poses, wall), log=log_of(poses, "height"))
    assert scale_error(result) < result.scale_doubt
    assert tilt_deg(result, poses) < 2


def test_a_drifting_barometer_in_level_flight_gives_no_scale():
    poses = [level_camera([x, 0, 10 + 0.01 * np.sin(x)], 0, np.pi / 2) for x in np.linspace(-15, 15, 300)]
    log = log_of(poses, "height")
    log.height_m[:] = np.linspace(10, 10.8, len(log.height_m))
    assert placed(tracked(poses, yard(15)), log=log).scale_source is None


def test_a_climb_that_fits_two_parts_of_the_log_gives_no_scale():
    poses = orbit(4, np.interp(FRAMES_S, [0, 10, 20, 30], [1, 1, 2, 2]))
    times_s = np.arange(1000) / 10
    heights_m = np.interp(times_s, [15, 25, 60, 70], [0, 0.8, 0.8, 2.8])
    log = FlightLog(times_s, np.nan * times_s, heights_m, np.nan * times_s, FRAMES_S, shares_clock=False)
    assert placed(tracked(poses, yard(4)), log=log).scale_source is None


def test_another_flights_log_is_a_warning_when_found_and_an_error_when_stated():
    sparse, log = tracked(RINGS, yard(4)), log_of(orbit(4, 2 + np.sin(FRAMES_S)), "height", "range")
    result = placed(sparse, log=log)
    assert result.scale_source is None
    assert result.warnings[0].startswith("The telemetry log was not used")
    with pytest.raises(NoScale, match="do not rise and fall"):
        placed(sparse, log=log, stated="log")
