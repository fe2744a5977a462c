import numpy as np
from scipy.spatial.transform import Rotation

from app.geometry.camera import Camera
from app.geometry.pose import Pose, Similarity, level_camera
from app.slam.tracking.landmark_map import LandmarkMap, View
from app.slam.tracking.pose_graph import spread_correction


def test_a_loop_takes_out_drift_of_scale_and_heading():
    true = [level_camera([4 * np.cos(a), 4 * np.sin(a), 2], a + np.pi) for a in np.linspace(0, 2 * np.pi, 80)]
    world, pose = LandmarkMap(Camera.centred(640, 480, 500.0)), true[0]
    veer = Rotation.from_rotvec([0, 0.002, 0]).as_matrix()
    for index in range(80):
        ids = np.arange(10 * index, 10 * index + 40)
        world.views.append(View(index, str(index), 0.0, 0, pose, ids, np.zeros((40, 2)), np.zeros(1)))
        step = true[index].inverse() @ true[min(index + 1, 79)]
        pose = pose @ Pose(step.rotation @ veer, step.translation * 1.003 ** (index + 0.5))
    first, last = world.views[0], world.views[-1]
    assert np.linalg.norm(last.pose.translation - true[-1].translation) > 1.0

    turn, scale = true[-1].rotation @ last.pose.rotation.T, 1.003**-79
    change = Similarity(scale, turn, true[-1].translation - scale * turn @ last.pose.translation)
    spread_correction(world, world.views, first, last, change)

    errors_m = [np.linalg.norm(view.pose.translation - true[view.index].translation) for view in world.views]
    assert max(errors_m) < 0.06
    assert np.allclose([view.scale for view in world.views], 1.003 ** -np.arange(80.0), rtol=0.01)
