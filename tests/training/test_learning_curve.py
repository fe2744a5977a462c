import json

import pytest

from app.resources import resource_path
from app.training.depth.run import DepthCheck
from app.training.learning_curve import Curve, DetectorCheck, save_curve


@pytest.mark.parametrize(
    ("name", "kind"),
    [("buildings", DetectorCheck), ("sparse-to-dense", DepthCheck)],
)
def test_a_shipped_curve_is_saved_again_with_every_key(tmp_path, name, kind):
    shipped = (resource_path("models") / f"{name}.curve.json").read_bytes()
    checks = list(Curve[kind].model_validate_json(shipped).checks)
    save_curve(tmp_path / "new.safetensors", checks, name, "Loss", lambda check: check.loss)
    assert json.loads((tmp_path / "new.curve.json").read_bytes()) == json.loads(shipped)
    assert (tmp_path / "new.curve.png").read_bytes().startswith(b"\x89PNG")
