import io
import math
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest
import trimesh

from app.geometry.geodesy import Origin
from app.geometry.pose import level_camera
from app.messages import Keyframe
from app.missions.report.advice import judge_filming
from app.missions.report.painter import Painter
from app.missions.report.pictures import draw_pictures, plan_of
from tests.depth.scenes import CAMERA, CENTRE, SIZE, pose_at, ring, sparse_map
from tests.missions.letter import RED, letter, painted

EAST_NORTH_UP = Origin(10.0, 50.0, 90.0)


@pytest.fixture(scope="module")
def sharp(tmp_path_factory):
    """A keyframe whose picture is of overlapping discs."""
    rng, picture = np.random.default_rng(0), np.zeros((CAMERA.height, CAMERA.width), np.uint8)
    for across, down, radius, grey in rng.integers((0, 0, 10, 0), (320, 240, 40, 256), (150, 4)).tolist():
        cv2.circle(picture, (across, down), radius, grey, cv2.FILLED, cv2.LINE_AA)
    PIL.Image.fromarray(picture).save(path := tmp_path_factory.mktemp("picture") / "sharp.jpg", quality=95)
    return Keyframe(0, "0", path, CAMERA, ring(1)[0], np.arange(0), np.empty((0, 3)))


def filmed(keyframe, poses, **changes):
    keyframes = [replace(keyframe, name=str(number), mission_from_camera=pose) for number, pose in enumerate(poses)]
    return replace(sparse_map(keyframes), **changes)


def two_rings():
    high = [
        level_camera(pose.translation + np.array([0, 0, 2.5]), math.tau * n / 24, 0.7)
        for n, pose in enumerate(ring(24))
    ]
    return ring(24) + high


def hut(without=(0, 0, -1), closed=False):
    whole = trimesh.creation.box(SIZE).apply_translation(CENTRE + SIZE * (0, 0, 0.5)).subdivide(iterations=3)
    gone = whole.face_normals @ without > 0.5
    kept, lid = whole.submesh([~gone, gone], repair=False)
    return Painter(kept, lid if closed else None)


def judge(sparse, painter=None, is_flight=False):
    painter = painter or hut()
    return judge_filming(sparse, painter, plan_of(sparse, painter), is_flight=is_flight)


def test_good_footage_gets_no_advice(sharp):
    filming = judge(filmed(sharp, two_rings()))
    assert (filming.advice, filming.orbit_gap_deg, filming.blurred_share) == ((), 15, 0)


def test_one_ring_asks_for_another(sharp):
    (line,) = judge(filmed(sharp, ring(24))).advice
    assert "one height, looking about 12° down" in line and "higher" in line


@pytest.mark.parametrize(("origin", "side"), [(EAST_NORTH_UP, "the north."), (None, "the plan's left.")])
def test_a_gap_in_the_orbit_is_named_by_its_side(sharp, origin, side):
    poses = [pose for pose in two_rings() if pose.translation[1] < 3.3]
    (line,) = judge(filmed(sharp, poses, origin=origin)).advice
    assert f"gap of 90°, centred on {side}" in line


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(("without", "words"), [((0, 0, 1), "top was not seen"), ((1, 0, 0), "towards the east.")])
def test_an_unseen_side_or_top_is_named_even_when_it_is_filled(sharp, without, words, closed):
    (line,) = judge(filmed(sharp, two_rings(), origin=EAST_NORTH_UP), hut(without, closed)).advice
    assert words in line


def test_stretches_of_lost_frames_are_named_and_a_flights_take_off_is_not(sharp):
    sparse = filmed(sharp, two_rings(), frames=400)
    placed = [*range(50, 100), *range(103, 200), *range(260, 400)]
    sparse = replace(sparse, frame_poses={str(number): sharp.mission_from_camera for number in placed})
    assert judge(sparse).advice[0].startswith("Frames 0 to 49 (0 % of the way in) and 200 to 259 (50 % of the way in) ")
    assert judge(replace(sparse, frames=350), is_flight=True).advice[0].startswith("Frames 200 to 259 (42 %")


def test_lost_photos_and_a_missing_scale_are_named(sharp):
    poses = {f"{number}.jpg": pose for number, pose in enumerate(two_rings())}
    lost, unscaled = judge(filmed(sharp, two_rings(), frame_poses=poses, frames=50, scale_source=None)).advice
    assert "2 of 50 photos" in lost and "marker" in unscaled


@pytest.mark.parametrize("smear", [np.ones((1, 9)), np.ones((9, 1)), np.eye(7)])
def test_motion_blur_in_any_direction_is_found(sharp, tmp_path, smear):
    picture = cv2.filter2D(np.asarray(PIL.Image.open(sharp.image_path)), -1, smear / smear.sum())
    PIL.Image.fromarray(picture).save(tmp_path / "blurred.jpg", quality=95)
    (line,) = judge(filmed(replace(sharp, image_path=tmp_path / "blurred.jpg"), two_rings())).advice
    assert "blurred, such as frames 0," in line


def test_a_pass_is_not_judged_as_an_orbit(sharp):
    sideways = judge(filmed(sharp, [pose_at(0, y, 2) for y in range(-3, 4)]))
    assert (sideways.advice, sideways.orbit_gap_deg) == ((), None)
    assert "sideways pass" in judge(filmed(sharp, [pose_at(x / 2, 0, 2) for x in range(7)])).advice[0]


@pytest.mark.parametrize("textured", [False, True])
def test_the_plan_has_north_up_with_the_path_over_the_model_in_its_colours(sharp, textured):
    painter = Painter(painted(letter(), textured), None)
    sparse = filmed(sharp, [pose_at(x, -4, 2, math.pi / 2) for x in (0, 1, 2)], origin=EAST_NORTH_UP)
    pictures = draw_pictures(sparse, painter, plan_of(sparse, painter))
    picture = np.asarray(PIL.Image.open(io.BytesIO(pictures.from_above)), dtype=int)
    rows, columns = np.nonzero(np.abs(picture - RED).max(axis=2) < 25)
    across, down = map(float, pictures.start.split())
    metre_px = pictures.plan.pixels_per_unit
    assert (columns.min() - across, columns.max() - across) == pytest.approx((0, 2 * metre_px), abs=3)
    assert (down - rows.max(), down - rows.min()) == pytest.approx((3.5 * metre_px, 4.4 * metre_px), abs=3)
    assert pictures.views[0][0] == "From the south."


def test_a_room_is_shown_from_within(sharp):
    room = trimesh.creation.box((8, 8, 3)).subdivide(iterations=2)
    room.invert()
    sparse, painter = filmed(sharp, [pose_at(0, y, 0) for y in range(3)]), Painter(room, None)
    assert draw_pictures(sparse, painter, plan_of(sparse, painter)).views[0][0] == "From the camera of picture 0."
