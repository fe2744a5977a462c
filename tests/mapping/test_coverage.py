import numpy as np
import pytest
import shapely
import trimesh

from app.mapping.coverage import coverage

REGION = shapely.box(4.6, -1.4, 7.4, 1.4)
LAP = np.array([(6 + 4 * np.cos(angle), 4 * np.sin(angle), 2) for angle in np.linspace(0, 6, 20)])


@pytest.mark.parametrize(
    ("sides", "eyes_m", "share"),
    [
        ([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1)], LAP, 1.0),
        ([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)], LAP, 0.8),
        ([(-1, 0, 0), (0, 1, 0)], LAP[4:11], 0.4),
        ([(-1, 0, 0)], LAP[9:12], 0.2),
    ],
)
def test_coverage_is_the_share_of_a_cube_s_five_sides_that_were_measured(sides, eyes_m, share):
    cube = trimesh.creation.box((2, 2, 2)).apply_translation((6, 0, 1))
    cube.update_faces((cube.face_normals @ np.transpose(sides)).max(axis=1) > 0.5)
    points_m = trimesh.sample.sample_surface(cube, 5000, seed=0)[0]
    ground = trimesh.creation.box((8, 8, 1)).apply_translation((6, 0, -0.5))
    assert coverage(cube + ground, points_m[points_m[:, 2] > 0.25], eyes_m, REGION) == pytest.approx(share, abs=0.04)
