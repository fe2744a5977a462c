from pathlib import Path

import numpy as np

from app.depth.live.flight_sources import sources_by_pose
from app.messages import Keyframe
from tests.depth.scenes import CAMERA, pose_at


def chosen(*poses):
    """The first pose is the reference's. No keyframe has a landmark."""
    keyframes = [Keyframe(n, "", Path(), CAMERA, pose, np.zeros(0), np.zeros((0, 3))) for n, pose in enumerate(poses)]
    return [source.id for source in sources_by_pose(keyframes[0], keyframes, 2)]


def test_a_turn_on_the_spot_has_no_source():
    assert chosen(pose_at(0, 0, 2), pose_at(0, 0.02, 2, 0.3)) == []


def test_a_source_that_faces_away_is_no_use():
    assert chosen(pose_at(0, 0, 2), pose_at(0, 0.4, 2, 1.5), pose_at(0, 0.4, 2, 3.1)) == []


def test_after_a_move_straight_ahead_an_older_view_from_below_comes_first():
    assert chosen(pose_at(0, 0, 2), pose_at(-0.4, 0, 2), pose_at(-0.3, 0, 1.6))[0] == 2


def test_the_sources_lie_on_both_sides():
    assert sorted(chosen(pose_at(0, 0, 2), pose_at(0, 0.4, 2), pose_at(0, 0.7, 2), pose_at(0, -0.25, 2))) == [1, 3]
