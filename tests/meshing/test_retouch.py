import numpy as np
import pytest
import trimesh

from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.mapping.rays import ray_caster
from app.mapping.views import DepthMap, View
from app.meshing import retouch

CAMERA = Camera.centred(80, 60, 100.0)
SKY, ROOF = (150, 190, 240), (70, 60, 50)


def test_sky_that_the_mesh_overlaps_takes_the_roofs_colour():
    image, depth = np.full((60, 80, 3), ROOF, np.uint8), np.full((60, 80), 5, np.float32)
    image[:32], depth[:32] = SKY, 0
    roof_two_pixels_too_high = trimesh.creation.box(bounds=[(-9, 0, 5), (9, 9, 6)])
    measured = DepthMap(View(image, CAMERA, Pose.identity()), depth)
    painted = retouch.without_sky(image.repeat(2, 0).repeat(2, 1), measured, ray_caster(roof_two_pixels_too_high))
    assert np.all(painted[60:] == ROOF)
    assert np.all(painted[:40] == SKY)


def test_a_step_is_made_up_at_its_seam_and_fades_away_from_it():
    view = View(np.full((60, 80, 3), 100, np.uint8), CAMERA, Pose.identity())
    seam = np.column_stack([np.full(20, 40.0), np.arange(0, 60, 3)])
    gains = retouch.across_seams(view, np.zeros((4, 4, 3), np.float32), seam, np.full((20, 3), np.log(128 / 108)))
    row = retouch.levelled(view.image, gains)[30, :, 0]
    assert row[40] == pytest.approx(120, abs=3)
    assert row[0] == 100
