import math

import numpy as np
import pytest

from app.depth.interface import Bracket
from app.depth.live.clear_range import clear_range
from app.depth.sky import find_sky, rises_of
from app.geometry.camera import Camera
from app.geometry.pose import level_camera
from app.mapping.views import View

CAMERA = Camera.centred(208, 156, 200.0)
HORIZON = 35
SKIES = {"clear": (110, 160, 230), "overcast": (205, 207, 210), "burnt out": (255, 255, 255)}
GRASS, WOODS = (90, 120, 60), (50, 70, 45)


def landscape(sky, yaw_rad=0.0):
    """A picture, and what stereo would make of it: sky, far woods, and grass up to the horizon."""
    view = View(np.empty((156, 208, 3), np.uint8), CAMERA, level_camera((0, 0, 2.1), yaw_rad, math.radians(12)))
    view.image[:], view.image[:HORIZON], view.image[:24] = GRASS, WOODS, sky
    near_m = np.float32(2.1 / np.maximum(-rises_of(view), 2.1 / 30))
    near_m[:22] = 0
    return view, near_m


def cleared(view, near_m):
    bracket = Bracket(near_m, np.float32(np.where(near_m > 0, 1.1 * near_m, np.inf)))
    return clear_range(view, bracket, np.zeros_like(near_m), None)[0]


@pytest.mark.parametrize("sky", SKIES.values(), ids=SKIES)
def test_sky_frees_its_rays_right_down_to_the_skyline(sky):
    assert cleared(*landscape(sky))[:HORIZON].min() > 8


@pytest.mark.parametrize("wall", SKIES.values(), ids=SKIES)
@pytest.mark.parametrize("sky", SKIES.values(), ids=SKIES)
def test_a_plain_wall_is_not_sky_even_in_the_very_same_colour(sky, wall):
    view, near_m = landscape(sky)
    view.image[:110, 60:140], near_m[:110, 60:140] = wall, 0
    clear_m = cleared(view, near_m)
    assert clear_m[:105, 62:138].max() < 5.5
    assert clear_m[:20, :40].min() > 8


@pytest.mark.parametrize("wall", SKIES.values(), ids=SKIES)
def test_a_plain_upper_storey_over_a_near_wall_is_not_sky(wall):
    view, near_m = landscape(wall)
    near_m[22:120] = 4.0
    assert cleared(view, near_m)[:20].max() < 4.5


def test_a_pole_against_the_sky_stays_unknown():
    view, near_m = landscape(SKIES["clear"])
    view.image[:24, 100:102] = (120, 110, 100)
    assert cleared(view, near_m)[:12, 100:102].max() == 0


def test_a_dark_bar_at_the_horizon_is_not_bridged():
    view, near_m = landscape(SKIES["clear"])
    view.image[42:46], near_m[39:49] = (30, 25, 20), 0
    assert cleared(view, near_m)[43:45].max() == 0


def test_plain_ground_is_carried_on_but_not_over_a_thing_on_it():
    view, near_m = landscape(SKIES["clear"])
    near_m[HORIZON:80] = 0
    view.image[50:76, 80:130] = (160, 160, 165)
    clear_m = cleared(view, near_m)
    assert clear_m[HORIZON + 2 : 80, :60].min() > 7
    assert clear_m[52:74, 82:128].max() == 0


def test_specks_are_filled_and_a_long_thin_hole_is_not():
    view, near_m = landscape(SKIES["clear"])
    far_m = 1.1 * near_m
    near_m[100:104, 30:34] = far_m[100:104, 30:34] = near_m[60:130, 90:92] = far_m[60:130, 90:92] = 0
    clear_m = clear_range(view, Bracket(near_m, far_m), np.zeros_like(near_m), None)[0]
    assert clear_m[100:104, 30:34].min() > 5
    assert clear_m[60:130, 90:92].max() == 0


def test_in_a_turn_on_the_spot_the_view_before_vouches_for_the_sky():
    nothing_m = np.zeros((156, 208), np.float32)
    sky = find_sky(*landscape(SKIES["overcast"]))
    for yaw_rad in (0.5, 1.0, 1.5):
        turned = landscape(SKIES["overcast"], yaw_rad)[0]
        assert not find_sky(turned, nothing_m).mask.any()
        sky = find_sky(turned, nothing_m, sky)
        assert sky.mask[:18].all()
    assert not find_sky(landscape(SKIES["burnt out"], 2.0)[0], nothing_m, sky).mask.any()
