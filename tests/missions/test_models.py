import math

import numpy as np
import pytest
import trimesh

from app.missions.results.model import final_model, live_model
from tests.depth.scenes import Scene, ring, sparse_map

OPEN_BOX = Scene(roof=False, ground_m=400)


@pytest.fixture(scope="module")
def half_lap(tmp_path_factory):
    return sparse_map(OPEN_BOX.film(tmp_path_factory.mktemp("half lap"), ring(18, math.pi)), None)


def test_a_closed_model_is_a_solid_whose_unseen_side_is_marked(half_lap, tmp_path):
    model = final_model(half_lap, None, id, closed=True, cache_dir=tmp_path)
    triangles = np.vstack([model.mesh.triangles, model.filled.triangles]).astype(np.float32)
    assert trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles)).is_volume
    assert np.mean(OPEN_BOX.distance(model.mesh.triangles_center) > 0.2) < 0.005
    assert model.filled.area > 10
    assert 0.4 < model.coverage.share < 0.66  # At most three walls and a half, of four and a top.
    assert "--no-crop" in model.warnings[0]
    assert not list(tmp_path.iterdir())


def test_an_import_is_cropped_to_its_subject_unless_told_not_to(half_lap):
    cropped, whole = live_model(half_lap, None, id), live_model(half_lap, None, id, crop=False)
    assert ("--no-crop" in cropped.warnings[0], whole.warnings) == (True, ())
    assert cropped.mesh.area < 0.9 * whole.mesh.area
    walls = [np.count_nonzero(model.points[:, 2] > 0.4) for model in (cropped, whole)]
    assert walls[0] == pytest.approx(walls[1], rel=0.02)
