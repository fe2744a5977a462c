import shutil

import pytest
from click.testing import CliRunner

from app.cli.commands.train import command
from app.errors import BadInput
from app.resources import resource_path


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("buildings labels.json", "buildings"),
        ("ddqn", "ddqn"),
        ("ddqn --paper", "ddqn-paper"),
        ("drones", "drone-detector"),
        ("fusion", "fusion"),
        ("mvs", "cds-mvsnet"),
        ("obstacles", "obstacles"),
    ],
)
def test_no_trainer_replaces_weights_unless_forced(tmp_path, arguments, name):
    shutil.copy(resource_path("models") / f"{name}.safetensors", tmp_path)
    with pytest.raises(BadInput, match="--force"):
        CliRunner().invoke(command, [*arguments.split(), "--out", str(tmp_path)], catch_exceptions=False)
