import json
import pickle
import sys

import cv2
import numpy as np
import pycocotools.mask
import pytest
import shapely

from app.cli.main import main
from app.formats.aerial.picture import AerialPhoto, open_aerial
from app.formats.survey.buildings_file import read_buildings
from app.perception import buildings
from app.perception.buildings import load_building_detector
from tests.formats.maps import spotted, write_geotiff
from tests.perception.test_building_tiles import iou


@pytest.fixture
def detect(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["meshpilot", "detect", "buildings", *map(str, arguments)])
        return main(), capsys.readouterr().err

    return run


@pytest.fixture(scope="module")
def detector():
    return load_building_detector(least_confidence=0.5, turns=1)


@pytest.fixture(scope="module")
def geo(shared_data):
    return shared_data("buildings") / "geo"


@pytest.fixture(scope="module")
def village(geo):
    with open_aerial(geo / "zanzibar.tif") as aerial:
        return aerial.preview(512), aerial.metres_per_pixel


def matched_share(wanted, found, least_iou=0.5):
    return np.mean([max(iou(each.outline, other.outline) for other in found) > least_iou for each in wanted])


def test_a_geotiff_gives_a_map_of_its_buildings(detect, geo, tmp_path):
    assert detect(geo / "zanzibar.tif", "--out", "map.geojson") == (0, "")
    found, true = read_buildings(tmp_path / "map.geojson"), read_buildings(geo / "zanzibar.geojson")
    assert len(found) >= 7
    assert matched_share(found, true) >= 0.7
    assert np.median([len(building.outline.exterior.coords) - 1 for building in found]) <= 8


def test_a_folder_gives_coco_results_and_a_bad_file_is_skipped(detect, geo, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/7.tif").write_bytes((geo / "zanzibar.tif").read_bytes())
    (tmp_path / "in/8.jpg").write_text("no picture")
    status, warnings = detect("in", "--out", "out.json")
    assert (status, warnings.count("\n")) == (0, 1)
    assert "8.jpg was skipped" in warnings
    best = json.loads((tmp_path / "out.json").read_text())[0]
    assert (best["file_name"], best["image_id"], best["segmentation"]["size"]) == ("7.tif", 7, [512, 512])
    assert pycocotools.mask.toBbox(best["segmentation"]) == pytest.approx(best["bbox"], abs=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gone.tif --out out.json", "There is no gone.tif"),
        ("coarse.tif --out out.json", "too coarse"),
        ("plain.tif --out out.geojson", "where on earth"),
        ("plain.tif --out out.json --metres-per-pixel 10", "such as 0.1 for 10 cm"),
        ("plain.tif --out out.json --weights plain.tif", "no safetensors file"),
    ],
)
def test_bad_input_gets_one_line(detect, tmp_path, arguments, cause):
    write_geotiff(tmp_path / "coarse.tif", spotted(), (-3, 50), pixel_size=10)
    cv2.imwrite(tmp_path / "plain.tif", spotted()[0])
    status, error = detect(*arguments.split())
    assert (status, error.count("\n")) == (2, 1)
    assert cause in error
    assert not list(tmp_path.glob("out.*"))


def test_small_tiles_sent_elsewhere_give_the_buildings_of_the_whole(detector, village, monkeypatch):
    def elsewhere(work, items):
        return map(pickle.loads(pickle.dumps(work)), items)

    whole = detector.detect(*village)
    monkeypatch.setattr(buildings, "_TILE_PX", 224)
    tiled = detector.search(AerialPhoto(village[0]), village[1], elsewhere)
    assert matched_share([building for building in whole if building.confidence > 0.8], tiled, 0.7) >= 0.85
    outlines = [building.outline for building in tiled]
    assert shapely.union_all(outlines).area > 0.97 * shapely.area(outlines).sum()


@pytest.mark.parametrize("side_px", [170, 1500])
def test_a_photos_pixel_size_is_judged(detector, village, side_px):
    photo = AerialPhoto(AerialPhoto(village[0]).read((0, 0, 512, 512), (side_px, side_px)))
    assert 0.6 < detector.judge_pixel_size(photo) / (village[1] * 512 / side_px) < 1.6
