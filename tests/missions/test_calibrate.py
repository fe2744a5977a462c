import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from app.cli.commands.calibrate import command
from app.errors import BadInput, MeshpilotError
from app.formats.mission.camera_file import read_camera
from app.geometry.camera import Camera
from app.geometry.pose import Pose
from app.missions.picture_jobs.calibrate import calibrate
from tests.capture.footage import flag, write_photo, write_video

CAMERA = Camera(480, 360, 450.0, 450.0, 244.0, 176.0, (-0.15, 0.05, 0.0, 0.0, 0.0))
RAYS = CAMERA.rays(np.dstack(np.meshgrid(np.arange(0, 480, 0.5) - 0.25, np.arange(0, 360, 0.5) - 0.25)))


def views(count, tilt_rad=0.5):
    """Of a board of 7 by 6 squares."""
    images = []
    for at in np.linspace(0, 2 * np.pi, count, endpoint=False):
        turn = tilt_rad * np.array([np.cos(at), np.sin(at), 0.2])
        board_from_camera = Pose.from_turn(turn, [2.2 * np.cos(at), 1.2 * np.sin(at), 14]).inverse()
        rays, eye = RAYS @ board_from_camera.rotation.T, board_from_camera.translation
        x, y = np.moveaxis(eye[:2] - eye[2] * rays[..., :2] / rays[..., 2:] + (3.5, 3), 2, 0)
        black = (x > 0) & (x < 7) & (y > 0) & (y < 6) & ((x // 1 + y // 1) % 2 == 0)
        grey = cv2.resize(np.where(black, 30, 220).astype(np.uint8), (480, 360), interpolation=cv2.INTER_AREA)
        images.append(np.dstack([cv2.GaussianBlur(grey, (0, 0), 0.8)] * 3))
    return images


def run(source, board=None):
    return calibrate(source, board, lambda _: None)


def assert_is_the_camera(found):
    assert found.board == (6, 5)
    assert found.error_px < 0.2
    assert abs(found.camera.fx - CAMERA.fx) < 3 * found.focal_doubt_px < 9
    pixels = np.array([[100.0, 80.0], [380.0, 280.0]])
    assert np.allclose(found.camera.project(CAMERA.rays(pixels)), pixels, atol=2.5)


def test_a_video_gives_its_camera_and_counts_a_held_view_once(tmp_path):
    found = run(write_video(tmp_path / "board.mp4", [image for image in views(7) for _ in range(2)]))
    assert_is_the_camera(found)
    assert found.views == 7


def test_photos_held_both_ways_share_one_sensor(tmp_path):
    for index, image in enumerate(views(7)):
        write_photo(tmp_path / f"{index}.jpg", np.rot90(image, -1) if index < 2 else image, 6 if index < 2 else 1)
    write_photo(tmp_path / "other.jpg", flag())
    found = run(tmp_path)
    assert_is_the_camera(found)
    assert found.views == 7
    assert "other.jpg" in found.warnings[0]


@pytest.mark.parametrize(
    ("images", "board", "advice"),
    [
        (lambda: views(6, tilt_rad=0.0), None, "Tilt the board"),
        (lambda: views(1) * 6, None, "another place or tilt in only 1"),
        (lambda: views(5), (7, 6), "one less than its squares"),
        (lambda: [flag()] * 5, None, "No chessboard"),
    ],
)
def test_a_poor_set_is_refused_with_advice(tmp_path, images, board, advice):
    with pytest.raises(MeshpilotError, match=advice):
        run(write_video(tmp_path / "board.mp4", images()), board)


def test_the_command_calibrates_a_real_tello_and_keeps_an_existing_file(tmp_path, shared_data):
    arguments = [str(shared_data("tello_calibration") / "images"), "--out", str(tmp_path / "camera.json")]
    assert "7x5 inner corners, in 10 views" in CliRunner().invoke(command, arguments).output
    camera = read_camera(tmp_path / "camera.json")
    assert 900 < camera.fx < 940
    assert isinstance(CliRunner().invoke(command, arguments).exception, BadInput)
    assert read_camera(tmp_path / "camera.json") == camera
