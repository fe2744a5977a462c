import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import BadInput
from app.perception.drones import load_drone_detector
from app.perception.drones_onnx_file import read_header
from tests.perception.yolo_files import marked_picture, write_yolo

RED, GREEN, BLUE = range(3)


@pytest.mark.parametrize(
    ("names", "form", "colour"),
    [
        ({0: "drone"}, {}, RED),
        (["0"], {"heads": 2}, RED),
        (None, {"classes": 1}, RED),
        ({0: "bird", 1: "Drone", 2: "helicopter"}, {}, GREEN),
        (["not_drone", "guava", "UAV"], {"dynamic": True}, BLUE),
        ({0: "drone"}, {"size": (192, 128), "batch": 2}, RED),
        ({0: "drone"}, {"half": True}, RED),
    ],
)
def test_each_form_of_export_finds_its_drone_and_no_other_class(tmp_path, names, form, colour):
    detector = load_drone_detector(write_yolo(tmp_path / "mödel 1.ONNX", names, **form))
    found = detector.detect([marked_picture(channel) for channel in range(3)])
    assert [len(boxes) for boxes in found] == [channel == colour for channel in range(3)]
    assert found[colour][0] == pytest.approx((128, 64, 192, 128, 1), abs=0.1)


@pytest.mark.parametrize(
    ("names", "form", "words"),
    [
        (["person", "car"], {}, "'person', 'car'.*none is called drone"),
        (None, {"classes": 3}, "without names"),
        (["drone"], {"tail": ("Transpose", {"perm": [0, 2, 1]})}, r"shape \[1, 16, 5\]"),
        (["drone"], {"tail": ("Neg", {})}, "score from 0 to 1"),
        (["drone", "bird"], {"classes": 1}, "for each class"),
        (["drone"], {"tail": ("EfficientNMS_TRT", {})}, "cannot be run by OpenCV"),
        (["drone"], {"size": (4096, 32)}, "past the limit"),
    ],
)
def test_a_wrong_model_gets_one_line(tmp_path, capfd, names, form, words):
    with pytest.raises(BadInput, match=words) as refusal:
        load_drone_detector(write_yolo(tmp_path / "model.onnx", names, **form))
    assert "\n" not in str(refusal.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "words"), [("a.onnx", "no ONNX model"), ("best.pt", "Export it to ONNX"), ("a.safetensors", "damaged")]
)
@pytest.mark.parametrize("kept", [0, 300])
def test_a_cut_off_or_foreign_file_is_named(tmp_path, name, words, kept):
    (tmp_path / name).write_bytes(write_yolo(tmp_path / "whole.onnx", ["drone"]).read_bytes()[:kept])
    with pytest.raises(BadInput, match=words):
        load_drone_detector(tmp_path / name)


@given(st.binary(max_size=40))
def test_any_bytes_give_a_header_or_a_value_error(graph):
    with contextlib.suppress(ValueError):
        assert all(isinstance(name, str) for name in read_header(bytes([58, len(graph)]) + graph).outputs)
