import cv2
import numpy as np
import pytest

from app.geometry.camera import Camera
from app.geometry.pose import Pose, level_camera
from app.slam.placing.scale import NoScale
from tests.slam.placing.worlds import placed, scale_error, tilt_deg, tracked, yard

CAMERA = Camera(640, 480, 600.0, 600.0, 322.0, 236.0, (-0.1, 0.03, 0.0, 0.0, 0.0))
RAYS = CAMERA.rays(np.dstack(np.meshgrid(np.arange(0, 640, 0.5) - 0.25, np.arange(0, 480, 0.5) - 0.25)))
# Held crooked, so that the cameras alone mislead about up.
ROLL = Pose.from_turn([0, 0, 0.12], np.zeros(3))
POSES = [level_camera([-1.0, y, 0.8 + 0.3 * y], 0, 0.6) @ ROLL for y in np.linspace(-0.3, 0.3, 5)]
FLAT = Pose.from_turn([0, 0, 0.4], [0.1, 0.0, 0.0])
STANDING = Pose.from_turn([0, -np.pi / 2, 0], [0.0, 0.0, 0.3])


def film(folder, markers, family=cv2.aruco.DICT_4X4_50):
    """`markers` are pairs of `truth_from_marker` and side."""
    paths = []
    for pose in POSES:
        image = np.full(RAYS.shape[:2], 120, np.uint8)
        for marker_id, (truth_from_marker, side_m) in enumerate(markers):
            cells = cv2.aruco.generateImageMarker(cv2.aruco.getPredefinedDictionary(family), 3 + marker_id, 168)
            sheet = np.pad(cells, 36, constant_values=255) // 4 * 3 + 30
            marker_from_camera = truth_from_marker.inverse() @ pose
            rays, eye = RAYS @ marker_from_camera.rotation.T, marker_from_camera.translation
            hits = (eye[:2] - eye[2] * rays[..., :2] / rays[..., 2:]) * (1, -1) / side_m * 168 + 119.5
            cv2.remap(sheet, np.float32(hits), None, cv2.INTER_LINEAR, image, cv2.BORDER_TRANSPARENT)
        paths.append(folder / f"塔 {len(paths)}.jpg")
        small = cv2.GaussianBlur(cv2.resize(image, (640, 480), interpolation=cv2.INTER_AREA), (0, 0), 0.7)
        paths[-1].write_bytes(cv2.imencode(".jpg", small)[1])
    return tracked(POSES, yard(1, ground=False), paths, CAMERA)


@pytest.mark.parametrize("family", [cv2.aruco.DICT_4X4_50, cv2.aruco.DICT_5X5_100])
def test_a_flat_marker_gives_scale_and_up(tmp_path, family):
    result = placed(film(tmp_path, [(FLAT, 0.15)], family), marker_size_m=0.15)
    assert (result.scale_source, result.warnings) == ("marker", ())
    assert scale_error(result) < result.scale_doubt < 0.02
    assert tilt_deg(result, POSES) < 1


def test_a_marker_on_a_wall_gives_scale_alone(tmp_path):
    sparse = film(tmp_path, [(STANDING, 0.15)])
    result = placed(sparse, marker_size_m=0.15)
    assert scale_error(result) < 0.01
    assert tilt_deg(result, POSES) == pytest.approx(tilt_deg(placed(sparse), POSES))
    assert "guess" in result.warnings[0]


@pytest.mark.parametrize(
    ("markers", "cause"), [([], "No marker was found"), ([(FLAT, 0.15), (STANDING, 0.1)], "different sizes")]
)
def test_a_marker_that_fails_says_why(tmp_path, markers, cause):
    with pytest.raises(NoScale, match=cause):
        placed(film(tmp_path, markers), marker_size_m=0.15)
