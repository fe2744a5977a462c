import json
import sys

import numpy as np
import PIL.Image
import pytest

from app.cli.main import main
from tests.perception.yolo_files import marked_picture, write_yolo


@pytest.fixture
def detect(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_yolo(tmp_path / "red.onnx", ["drone"])
    (tmp_path / "in" / "day 2").mkdir(parents=True)
    PIL.Image.fromarray(marked_picture(0)).save("in/7.png")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["meshpilot", "detect", "drones", "--weights", "red.onnx", *arguments])
        return main(), capsys.readouterr().err

    return run


def results(tmp_path):
    return json.loads((tmp_path / "out.json").read_text())


def test_one_photo_gives_coco_results(detect, tmp_path):
    assert detect("in/7.png", "--out", "out.json") == (0, "")
    box = {"image_id": 7, "file_name": "7.png", "category_id": 1, "bbox": [128, 64, 64, 64]}
    assert results(tmp_path) == [box | {"score": pytest.approx(1, abs=0.01)}]


def test_photos_as_users_bring_them_give_boxes_on_the_upright_full_size_picture(detect, tmp_path):
    picture, sideways = PIL.Image.fromarray(marked_picture(0)), PIL.Image.Exif()
    sideways[0x0112] = 6
    picture.rotate(90, expand=True).save("in/turned, ü.JPG", exif=sideways)
    picture.save("in/phone.heic")
    picture.save("in/day 2/7.png")
    PIL.Image.fromarray(marked_picture(0, scale=20)).save("in/huge.jpg")
    PIL.Image.fromarray(np.full((90, 90), 30000, np.uint16)).save("in/grey.tif")
    (tmp_path / "in/cut.jpg").write_bytes((tmp_path / "in/huge.jpg").read_bytes()[:2000])
    (tmp_path / "in/empty.png").touch()
    status, warnings = detect("in", "--out", "out.json")
    assert status == 0 and "cut.jpg" in warnings and "empty.png" in warnings and warnings.count("\n") == 2
    same = {name: [128, 64, 64, 64] for name in ("7.png", "day 2/7.png", "phone.heic", "turned, ü.JPG")}
    assert {each["file_name"]: each["bbox"] for each in results(tmp_path)} == same | {"huge.jpg": [1280, 640, 640, 640]}
    assert len({each["image_id"] for each in results(tmp_path)}) == 5


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["in", "--out", "old.json"], "--force"),
        (["in", "--out", "in/7.png", "--force"], "named as a photo"),
        (["in", "--out", "in"], "folder"),
        (["in/day 2", "--out", "old.json", "--force"], "no usable photo"),
        (["old.json", "--out", "out.json"], "not a photo"),
        (["nowhere", "--out", "out.json"], "Cannot read"),
        (["in", "--out", "out.json", "--weights", "none.onnx"], "no file"),
        (["in", "--out", "out.json", "--min-score", "nan"], "--min-score"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(detect, tmp_path, arguments, words):
    (tmp_path / "old.json").write_text("[]")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    status, line = detect(*arguments)
    assert status == 2 and words in line and line.count("\n") == 1
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
