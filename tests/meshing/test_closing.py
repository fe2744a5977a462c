import numpy as np
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from app.meshing.closing import sealed


def as_read_from_a_file(mesh):
    return trimesh.Trimesh(**trimesh.triangles.to_kwargs(mesh.triangles.astype(np.float32)))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), lost_share=st.floats(0, 0.04))
def test_a_torn_dome_with_fins_becomes_a_solid(seed, lost_share):
    rng, ball = np.random.default_rng(seed), trimesh.creation.icosphere(4)
    faces = ball.faces[(ball.triangles_center[:, 2] > 0) & (rng.random(len(ball.faces)) >= lost_share)]
    fins = np.column_stack([faces[:3, :2], faces[-3:, 0]])
    torn = trimesh.Trimesh(ball.vertices, np.vstack([faces, fins]), process=False)
    mesh, measured = sealed(torn, np.ones(len(torn.faces), bool), 0.05)
    solid = as_read_from_a_file(mesh)
    assert solid.is_watertight
    assert solid.is_winding_consistent
    assert 1.9 < solid.volume < 2.7
    assert measured.sum() > 0.6 * len(faces)
    assert np.allclose(np.linalg.norm(mesh.triangles[measured], axis=2), 1)


def test_a_closed_piece_is_left_as_it_is_and_an_unmeasured_one_goes():
    ball = trimesh.creation.icosphere(1)
    both = ball + ball.copy().apply_translation((5, 0, 0))
    mesh, measured = sealed(both, both.triangles_center[:, 0] < 2, 0.05)
    assert measured.all()
    assert np.allclose(mesh.triangles, ball.triangles)
