import math
from pathlib import Path

import numpy as np
import pytest
import shapely
import trimesh

from app.geometry.pose import level_camera
from app.mapping.rays import ray_caster, rays
from app.meshing.subject import subject_of
from app.messages import Keyframe
from tests.depth.scenes import CAMERA, pose_at, ring


def box(size, x, y):
    return trimesh.creation.box(size).apply_translation((x, y, size[2] / 2))


GROUND = box((30, 30, -0.1), 6, 0)
SHED = box((2, 3, 2.4), 6, 0)


def outline(things, poses):
    caster = ray_caster(trimesh.util.concatenate([GROUND, *things]))
    points = []
    for pose in poses:
        directions = CAMERA.rays(np.mgrid[0:320:4, 0:240:4].T.reshape(-1, 2)) @ pose.rotation.T
        depths = caster.cast_rays(rays(pose.translation, directions))["t_hit"].numpy()
        points.append(pose.translation + directions[depths < 15] * depths[depths < 15, None])
    keyframes = [Keyframe(0, "", Path(), CAMERA, pose, np.empty(0), np.empty((0, 3))) for pose in poses]
    subject = subject_of(np.vstack(points), keyframes)
    return subject and subject.with_apron


def test_an_orbit_keeps_the_subject_with_its_long_arm_and_drops_a_neighbour():
    arm = box((3, 0.1, 0.1), 8.5, 0).apply_translation((0, 0, 0.5))
    kept = outline([SHED, arm, box((1, 1, 2), 6, 6.5)], ring(24))
    assert kept.contains(shapely.MultiPoint([(5, -1.5), (5, 1.5), (7, 1.5), (7, -1.5), (10, 0)]).buffer(0.5))
    assert kept.distance(shapely.Point(6, 6)) > 2


def test_a_quarter_orbit_keeps_all_that_it_saw_of_the_subject():
    assert outline([SHED], ring(8, math.pi / 2)).contains(shapely.LineString([(5, 1.5), (5, -1.5), (7, -1.5)]))


def test_a_slim_thing_is_the_subject_only_of_cameras_that_go_round_it():
    statue = [box((0.6, 0.6, 1.8), 6, 0)]
    assert outline(statue, ring(12)).contains(shapely.Point(6, 0).buffer(1))
    assert outline(statue, ring(8, math.pi / 2)) is None


@pytest.mark.parametrize(
    ("things", "poses"),
    [
        pytest.param([SHED], [pose_at(0, y, 2) for y in range(-3, 4)], id="a pass"),
        pytest.param([SHED], [pose_at(math.cos(yaw), math.sin(yaw), 2, yaw) for yaw in range(6)], id="looking out"),
        pytest.param([], [level_camera((x, 0, 9), x, 1.5) for x in range(12)], id="a survey"),
        pytest.param([box((0.3, 0.3, 1), 6, 0)], ring(12), id="a yard with a post"),
        pytest.param([box((1, 30, 3), 6, 0)], ring(8, 1.2), id="a street front"),
    ],
)
def test_footage_with_no_single_subject_is_left_alone(things, poses):
    assert outline(things, poses) is None
