import math

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from app.cli.commands.figures import command
from app.planning.orbit.policy import load_policy
from app.training.ddqn.cylinder_lap import STANDOFF_M, dovecote_cloud, fly_round


def test_the_listed_commands_alone_fly_round_the_dovecote_facing_it():
    steps = fly_round(dovecote_cloud(), load_policy())
    position_m, heading = complex(*steps[0].start_m), 1 + 0j
    centre_m, winding_rad = 6 + 0j, 0.0
    for step in steps:
        before_m = position_m
        for word, *numbers in map(str.split, step.commands):
            if word == "go":
                assert numbers[0] == numbers[2] == "0" and int(numbers[1]) < -20  # Straight to the right.
                position_m += heading * 1j * int(numbers[1]) / 100
            else:
                heading *= np.exp(1j * math.radians({"ccw": 1, "cw": -1}[word] * int(numbers[0])))
        winding_rad += np.angle((position_m - centre_m) / (before_m - centre_m))
        assert abs(position_m - centre_m) == pytest.approx(1.5 + STANDOFF_M, abs=0.25)
        assert abs(np.angle((centre_m - position_m) / heading, deg=True)) < 15
    assert winding_rad == pytest.approx(math.tau, abs=0.2)


def test_one_command_draws_the_four_figures(tmp_path):
    result = CliRunner().invoke(command, ["--out", str(tmp_path / "new folder")], catch_exceptions=False)
    paths = sorted((tmp_path / "new folder").iterdir())
    assert result.output.splitlines() == [str(path) for path in paths]
    assert [path.name.split("-")[1] for path in paths] == ["06", "12", "13", "14"]
    for path in paths:
        assert np.mean(np.asarray(Image.open(path).convert("L")) < 200) > 0.01
