import json

import pytest
from click.testing import CliRunner

from app.cli.commands.scan import command
from app.drones.tello.driver import TELLO
from app.errors import BadInput
from app.missions.back_ends.choice import KLT, Choice, drone_camera


def test_a_real_drone_stays_down_if_its_tracker_would_not_know_the_lens(tmp_path):
    options = ["--drone=tello://127.0.0.1:9", "--target=6,0,2", "--tracker=app.slam.tracking.tracker:Tracker", "--yes"]
    with pytest.raises(BadInput, match="MESHPILOT_DRONE_CAMERA"):
        CliRunner().invoke(command, [*options, f"--out={tmp_path / 'out'}"], catch_exceptions=False)
    assert not (tmp_path / "out").exists()


def test_another_tracker_gets_the_calibrated_lens_at_the_videos_size(tmp_path, monkeypatch):
    lens = {"width": 1920, "height": 1440, "fx": 1800, "fy": 1800, "cx": 960, "cy": 720}
    (tmp_path / "camera.json").write_text(json.dumps(lens))
    monkeypatch.setenv("MESHPILOT_DRONE_CAMERA", str(tmp_path / "camera.json"))
    assert drone_camera(Choice("mine:Tracker"), is_real=True).fx == pytest.approx(900)
    assert drone_camera(Choice(KLT), is_real=True) == TELLO.camera
