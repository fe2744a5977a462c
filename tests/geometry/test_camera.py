import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.geometry.camera import Camera

lenses = st.tuples(st.floats(-0.15, 0.15), st.floats(-0.1, 0.1), *[st.floats(-0.003, 0.003)] * 3)
PIXELS = np.random.default_rng(0).uniform((0, 0), (959, 719), (50, 2))


@given(lenses)
def test_rays_project_back_to_their_pixels_as_opencv_has_it(dist):
    camera = Camera(960, 720, 920.0, 915.0, 470.0, 350.0, dist)
    points = 3 * camera.rays(PIXELS)
    by_opencv = cv2.projectPoints(points, np.zeros(3), np.zeros(3), camera.matrix, np.array(dist))[0][:, 0]
    assert np.allclose(by_opencv, PIXELS, atol=0.01)
    assert np.allclose(camera.project(points), by_opencv)


def test_resizing_keeps_the_edges_of_the_picture():
    camera = Camera(960, 720, 920.0, 915.0, 470.0, 350.0)
    edges = camera.rays(np.array([[-0.5, -0.5], [959.5, 719.5]]))
    assert np.allclose(camera.resized(320, 240).project(edges), [[-0.5, -0.5], [319.5, 239.5]])
