from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from app.capture.fixes import GpsTrack
from app.geometry.geodesy import Takeoff
from app.geometry.pose import level_camera
from app.mapping.sparse_map import SparseMap
from app.slam.placing.clues import CameraDistance
from app.slam.placing.scale import NoScale
from tests.slam.placing.worlds import (
    HERE,
    centres,
    fixes_at,
    orbit,
    placed,
    scale_error,
    tilt_deg,
    tracked,
    turn_from_truth,
    yard,
)

WIDE = orbit(40, np.full(40, 20.0))
WIDE_MAP = tracked(WIDE, yard(40))


def by_name(fixes):
    return {str(index): fix for index, fix in enumerate(fixes)}


def noisy(poses, sigma_m, seed=0, memory=0.0):
    steps = np.random.default_rng(seed).normal(0, sigma_m, (len(poses) + 100, 3))
    return centres(poses) + lfilter([np.sqrt(1 - memory**2)], [1, -memory], steps, axis=0)[100:]


def place_error_m(result, poses, takeoff=HERE):
    found_m = centres(result.frame_poses.values())
    return np.abs(takeoff.to_mission(result.origin.to_earth(found_m[:, :2])) - centres(poses)[:, :2]).max()


@settings(max_examples=6)
@given(longitude_deg=st.sampled_from([180.0, -179.9999, 0.0, 100.0]), latitude_deg=st.floats(-80, 80))
def test_an_orbit_with_wild_fixes_lies_east_north_up_anywhere(longitude_deg, latitude_deg):
    takeoff = Takeoff(longitude_deg, latitude_deg, 90.0)
    places_m = noisy(WIDE, 0.4)
    places_m[::6] += np.random.default_rng(1).normal(0, 1, (7, 3)) * np.geomspace(50, 5e6, 7)[:, None]
    places_m[1, 2] += 80
    result = placed(WIDE_MAP, photo_fixes=by_name(fixes_at(places_m, takeoff)))
    assert (result.scale_source, result.origin.heading_deg) == ("gps", 90)
    assert scale_error(result) < result.scale_doubt < 0.01
    assert np.allclose(turn_from_truth(result, WIDE), np.eye(3), atol=0.01)
    assert place_error_m(result, WIDE, takeoff) < 0.6
    assert result.origin.altitude_m == pytest.approx(200, abs=0.5)
    assert result.warnings == ("7 of 40 GPS positions were far off the path, and left out.",)


def test_the_place_survives_saving(tmp_path):
    result = placed(tracked(WIDE, yard(40), [tmp_path / "a.jpg"] * 40), photo_fixes=by_name(fixes_at(centres(WIDE))))
    result.save(tmp_path)
    loaded = SparseMap.load(tmp_path)
    assert (loaded.origin, loaded.scale_doubt) == (result.origin, result.scale_doubt)


@pytest.mark.parametrize("tilt_rad", [0.5, np.pi / 2])
def test_a_straight_flight_takes_up_from_the_cameras(tilt_rad):
    poses = [level_camera([x - 60, 0.4 * x, 30], 0.38, tilt_rad) for x in np.linspace(0, 80, 12)]
    result = placed(tracked(poses, yard(50)), photo_fixes=by_name(fixes_at(noisy(poses, 0.5))))
    assert scale_error(result) < 0.02
    assert tilt_deg(result, poses) < 1.5
    assert "guess" in result.warnings[-1]


def test_gps_overrules_a_wall_taken_for_the_ground():
    poses = [level_camera([-10, y, z], 0) for z in (5, 15, 25) for y in np.linspace(-15, 15, 6)]
    wall = np.random.default_rng(0).uniform((0, -20, 0), (0, 20, 30), (500, 3))
    assert tilt_deg(placed(tracked(poses, wall)), poses) > 80
    assert tilt_deg(placed(tracked(poses, wall), photo_fixes=by_name(fixes_at(noisy(poses, 0.2)))), poses) < 2


@pytest.mark.parametrize("altitude", ["missing", "stuck", "wandering"])
def test_poor_altitudes_neither_tilt_nor_shrink_the_model(altitude):
    poses = orbit(30, np.linspace(5, 25, 60), turn_rad=12)
    places_m = noisy(poses, 0.5)
    places_m[:, 2] = noisy(poses, 10, memory=0.95)[:, 2] if altitude == "wandering" else 7.0
    fixes = fixes_at(places_m, height_m=None, **({"altitude_m": None} if altitude == "missing" else {}))
    result = placed(tracked(poses, yard(30)), photo_fixes=by_name(fixes))
    assert scale_error(result) < 0.02
    assert tilt_deg(result, poses) < 2.5
    assert (result.origin.altitude_m is None) == (altitude == "missing")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["jumping", "wandering", "identical", "two spots"])
def test_a_phone_round_a_statue_gives_no_metres(kind, seed):
    poses = orbit(2.5, np.full(40, 1.6))
    places_m = {
        "jumping": noisy(poses, 2, seed),
        "wandering": noisy(poses, 3, seed, memory=0.95),
        "identical": np.ones((40, 3)),
        "two spots": np.repeat([[0.0, 0, 0], [9, 4, 0]], [14 + 4 * seed, 26 - 4 * seed], axis=0),
    }[kind]
    result = placed(tracked(poses, yard(2.5)), photo_fixes=by_name(fixes_at(places_m, height_m=None)))
    assert (result.scale_source, result.scale_doubt, result.origin) == (None, None, None)
    assert result.warnings[0].startswith("GPS was not used")
    assert "no scale" in result.warnings[1]
    assert tilt_deg(result, poses) < 1


@pytest.mark.parametrize("memory", [0.0, 0.95])
def test_the_doubt_is_honest(memory):
    sets = (by_name(fixes_at(noisy(WIDE, 2.0, seed, memory))) for seed in range(15))
    results = [placed(WIDE_MAP, photo_fixes=fixes) for fixes in sets]
    assert 0.4 < np.sqrt(np.mean([(scale_error(result) / result.scale_doubt) ** 2 for result in results])) < 1.5


def test_a_stated_distance_sets_the_scale_and_gps_the_place():
    true_m = float(np.linalg.norm(WIDE[0].translation - WIDE[20].translation))
    fixes = by_name(fixes_at(1.2 * centres(WIDE)))
    result = placed(WIDE_MAP, photo_fixes=fixes, distance=CameraDistance("0", "20", true_m))
    assert result.scale_source == "distance"
    assert scale_error(result) < 1e-6
    assert place_error_m(result, WIDE) < 1.5
    assert "0.833 times the size that GPS gives" in result.warnings[0]


def film(poses, fixes, **clues):
    """Ten frames a second, and a fix every second."""
    track = GpsTrack(dict(enumerate(fixes)), labelled=clues.pop("labelled", False))
    return placed(tracked(poses, yard(40)), track=track, frame_times_s=np.arange(len(poses)) / 10, **clues)


def test_a_late_track_in_the_wrong_order_still_fits_after_a_long_hover():
    takeoff, poses = Takeoff(25.0, 48.0, 90.0), orbit(40, np.full(300, 20.0))
    poses = poses[:1] * 500 + poses
    fixes = [fix.swapped() for fix in fixes_at(noisy(poses[7::10], 0.2), takeoff)]
    result = film(poses, fixes)
    assert scale_error(result) < 0.005
    assert place_error_m(result, poses, takeoff) < 1
    with pytest.raises(NoScale, match="mirror image"):
        film(poses, fixes, labelled=True, stated="track")


def test_positions_rounded_to_ten_metres_leave_the_scale_to_the_barometer():
    poses = orbit(4, np.interp(np.arange(400), [0, 150, 250, 400], [2, 2, 8, 8]), turn_rad=12)
    fixes = [replace(fix, longitude_deg=100.0, latitude_deg=14.0) for fix in fixes_at(noisy(poses[::10], 0.1))]
    result = film(poses, fixes)
    assert (result.scale_source, result.origin) == ("odometry", None)
    assert scale_error(result) < 0.03
