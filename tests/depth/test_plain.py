import numpy as np
import pytest

from app.depth.final.completion import completed
from app.depth.plain import guess_plain
from app.geometry.camera import Camera
from app.mapping.views import DepthMap, View
from tests.depth.scenes import pose_at

CAMERA = Camera.centred(240, 180, 200.0)
TOLERANCE = 0.015
SKY, PAINT = (150, 190, 240), (200, 180, 150)
POSES = [pose_at(0, y, 2.2, -y / 5) for y in (0.0, -0.8, -0.4, 0.4, 0.8)]


def look(pose, inside=PAINT, textured_below_m=0.0, eaves_m=0.0, lean=0.0):
    """A textured frame at x = 5 against the sky, as stereo measures it. Also the true depth of what it frames."""
    rays = CAMERA.rays(np.dstack(np.meshgrid(np.arange(240), np.arange(180)))) @ pose.rotation.T
    depth = (5 + lean * pose.translation[2] - pose.translation[0]) / (rays[..., 0] - lean * rays[..., 2])
    _, y, z = np.moveaxis(pose.translation + rays * depth[..., None], -1, 0)
    from_middle = np.maximum(abs(y), abs(z - 1.2))
    framed, frame = from_middle < 0.9, (from_middle >= 0.9) & (from_middle < 1.2)
    behind = framed & (z < textured_below_m)
    rng = np.random.default_rng(0)
    image = np.where(framed[..., None], inside, SKY) + rng.normal(0, 1, (180, 240, 3))
    image[frame | behind] = rng.uniform(0, 255, (np.count_nonzero(frame | behind), 3))
    view = View(np.clip(image, 0, 255).astype(np.uint8), CAMERA, pose)
    proud = eaves_m / 5 * (frame & (z > 2.1))
    return DepthMap(view, np.float32(depth * (frame + 2 * behind - proud))), depth * framed


def complete(maps, level=False):
    own, *others = [(measured, guess_plain(measured, TOLERANCE, level=level)) for measured in maps]
    return completed(*own, others, TOLERANCE).depth - own[0].depth


def test_a_plain_wall_is_completed_and_the_sky_is_not():
    added, truth = complete([look(pose)[0] for pose in POSES]), look(POSES[0])[1]
    assert np.count_nonzero(added) > 0.95 * np.count_nonzero(truth)
    assert added[added > 0] == pytest.approx(truth[added > 0], rel=0.003)


@pytest.mark.parametrize("shape", [{"eaves_m": 0.15}, {"lean": 0.17}], ids=["under eaves", "a windscreen"])
def test_in_a_level_map_a_wall_leans_only_if_its_sides_do(shape):
    added, truth = complete([look(pose, **shape)[0] for pose in POSES], level=True), look(POSES[0], **shape)[1]
    assert np.count_nonzero(added) > 0.95 * np.count_nonzero(truth)
    assert added[added > 0] == pytest.approx(truth[added > 0], rel=0.003)


@pytest.mark.parametrize("level", [False, True])
@pytest.mark.parametrize("inside", [SKY, (5, 5, 5)], ids=["sky", "darkness"])
def test_an_opening_is_not_filled(inside, level):
    assert not complete([look(pose, inside)[0] for pose in POSES], level).any()


def test_sky_between_two_towers_is_not_filled():
    image, depth = (
        np.random.default_rng(0).integers(0, 200, (180, 240, 3), np.uint8),
        np.full((180, 240), 5, np.float32),
    )
    image[:120, 90:150], depth[:120, 90:150] = SKY, 0
    assert not guess_plain(DepthMap(View(image, CAMERA, POSES[0]), depth), TOLERANCE).depth.any()


@pytest.mark.parametrize("poses", [POSES[:2], [POSES[0]] * 5], ids=["one other view", "a hover"])
def test_a_wall_needs_several_viewpoints(poses):
    assert not complete([look(pose)[0] for pose in poses]).any()


@pytest.mark.parametrize("objection", [{"textured_below_m": 1.5}, {"inside": SKY}], ids=["depth", "colour"])
def test_a_view_that_sees_through_the_frame_overrules_the_others(objection):
    agreeing = [look(pose)[0] for pose in POSES[:3]]
    assert complete(agreeing).any()
    assert not complete([*agreeing, look(POSES[3], **objection)[0]]).any()
