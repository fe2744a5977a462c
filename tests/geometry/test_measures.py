import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import BadInput
from app.geometry.measures import area, height, length
from app.geometry.pose import Pose
from app.geometry.volume import volume

L_SHAPE = np.array([(0, 0, 0), (4, 0, 0), (4, 1, 0), (1, 1, 0), (1, 3, 0), (0, 3, 0)], float)
BASE = np.array([(-2, -2, 0), (2, -2, 0), (2, 2, 0), (-2, 2, 0)], float)
GROUND = 2 * BASE[[(0, 1, 2), (0, 2, 3)]]
triples = st.tuples(*[st.floats(-3, 3)] * 3)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(turn=triples, shift=triples)
def test_length_and_area_do_not_depend_on_where_a_shape_is(turn, shift):
    points = Pose.from_turn(turn, shift).apply(L_SHAPE)
    assert length(points, 0.01).value == pytest.approx(11)
    assert area(points, 0.01).value == pytest.approx(6)
    assert area(points[::-1], 0.01).note is None


@pytest.mark.parametrize(
    ("measure", "points"), [(length, L_SHAPE), (area, L_SHAPE), (height, np.diag([0, 0, 2.0])[1:])]
)
def test_the_deviation_is_the_spread_that_noisy_points_give(measure, points):
    noise = np.random.default_rng(0).normal(0, 0.02, (600, *points.shape))
    spread = np.std([measure(points + each, 0.02).value for each in noise])
    assert measure(points, 0.02).deviation == pytest.approx(spread, rel=0.1)


def test_outlines_that_mean_nothing_are_refused_or_noted():
    with pytest.raises(BadInput, match="crosses itself"):
        area(BASE[[0, 2, 1, 3]], 0.01)
    with pytest.raises(BadInput, match="one line"):
        area(np.outer([0, 1, 2], [1.0, 2.0, 3.0]), 0.01)
    with pytest.raises(BadInput, match="too steep"):
        volume(BASE[:, ::-1], GROUND, 0.01)
    with pytest.raises(BadInput, match="no surface"):
        volume(BASE + 20, GROUND, 0.01)
    assert "one plane" in area(BASE + np.outer([0, 2, 0, 2], [0, 0, 1]), 0.01).note


@pytest.mark.parametrize("slope", [0.0, 0.3])
def test_a_heap_has_its_true_volume_also_on_a_slope(slope):
    shear = np.array([[1, 0, slope], [0, 1, 0], [0, 0, 1]])
    cone = trimesh.creation.cone(1.5, 1.0, sections=64)
    found = volume(BASE @ shear, np.concatenate([cone.triangles, GROUND]) @ shear, 0.01)
    assert found.value == pytest.approx(cone.volume, rel=0.002)
    assert found.note is None


def test_an_unseen_top_is_said_and_doubted_and_a_pit_is_said():
    box = trimesh.creation.box(bounds=[(-2, -2, 0), (2, 2, 1)])
    whole, half = (
        volume(BASE, faces, 0.01) for faces in (box.triangles, box.triangles[box.face_normals[:, 2] > 0][:1])
    )
    assert whole.value == pytest.approx(16) and half.value == pytest.approx(16)
    assert "50 %" in half.note and half.deviation > 5 * whole.deviation
    pit = volume(BASE, GROUND - (0, 0, 0.5), 0.01)
    assert pit.value == pytest.approx(8) and "below" in pit.note
