import base64
import io
import json

import numpy as np
import PIL.Image
import pycocotools.mask
import pytest
import timm
import torch
from click.testing import CliRunner

from app.cli.trainers.buildings import command
from app.errors import BadInput, MeshpilotError
from app.networks.building_designs import DESIGNS, Design
from app.networks.building_net import BuildingNet, read_network
from app.training.buildings.chips import GREY, cut_chips
from app.training.buildings.crops import Crops
from app.training.buildings.labels import read_labels
from app.training.buildings.recipe import Recipe
from app.training.buildings.run import run_training

ROOF = np.zeros((120, 160), np.uint8, order="F")
ROOF[20:60, 30:110] = 1
CORNERS = [[30, 20], [110, 20], [110, 60], [30, 60]]
PICTURE = PIL.Image.fromarray(ROOF * 255).convert("RGB")


def coco(folder, annotations, names=("building",), pictures=1, **image):
    for number in range(pictures):
        PICTURE.save(folder / f"{number}.png")
    document = {
        "images": [{"id": n, "file_name": f"{n}.png", "width": 160, "height": 120, **image} for n in range(pictures)],
        "annotations": [{"image_id": n, "category_id": 0, **each} for n in range(pictures) for each in annotations],
        "categories": [{"id": number, "name": name} for number, name in enumerate(names)],
    }
    (folder / "labels.json").write_text(json.dumps(document))
    return folder


def polygon(**more):
    return {"segmentation": [np.ravel(CORNERS).tolist()], **more}


def only_chip(folder, categories=()):
    """At the picture's own scale."""
    [picture] = read_labels([folder], categories)
    [path] = cut_chips([picture], folder / "chips", picture.guessed_metres_per_pixel)
    return np.load(path)


def assert_is_the_roof(chip):
    assert np.array_equal(chip["building"], ROOF)
    assert np.array_equal(chip["colour"][..., 0] > 128, ROOF)


@pytest.mark.parametrize(
    "annotation",
    [
        polygon(),
        polygon(image_id=0.0, category_id=0.0),
        {"segmentation": CORNERS},
        {"segmentation": [], "bbox": [30, 20, 80, 40]},
        {"segmentation": [[]], "bbox": ["30", "20", "80", "40"]},
        {"segmentation": {"size": [120, 160], "counts": pycocotools.mask.encode(ROOF)["counts"].decode()}},
        {"segmentation": {"size": [120, 160], "counts": [3620, *[40, 80] * 79, 40, 6060]}},
    ],
)
def test_every_coco_shape_gives_the_same_mask(tmp_path, annotation):
    assert_is_the_roof(only_chip(coco(tmp_path, [annotation])))


@pytest.mark.parametrize("is_embedded", [False, True])
@pytest.mark.parametrize(("kind", "points"), [("polygon", CORNERS), ("rectangle", [[110, 60], [30, 20]])])
def test_labelme_labels_a_turned_photo_upright(tmp_path, is_embedded, kind, points):
    sideways, content = PIL.Image.Exif(), io.BytesIO()
    sideways[0x0112] = 6
    PICTURE.rotate(90, expand=True).save(content, "JPEG", exif=sideways, quality=95)
    if not is_embedded:
        (tmp_path / "ü 1.jpg").write_bytes(content.getvalue())
    document = {
        "shapes": [
            {"label": "Building", "shape_type": kind, "points": points},
            {"label": "Building", "shape_type": "point", "points": [[5, 5]]},
        ],
        "imagePath": "C:\\Users\\me\\ü 1.jpg",
        "imageData": base64.b64encode(content.getvalue()).decode() if is_embedded else None,
        "imageWidth": 160,
        "imageHeight": 120,
    }
    (tmp_path / "a.json").write_text(json.dumps(document, ensure_ascii=False), "utf-8-sig")
    assert_is_the_roof(only_chip(tmp_path))


def test_other_categories_are_ground_and_crowds_are_painted_out(tmp_path):
    others = [{"bbox": [0, 0, 9, 9], "category_id": 1}, {"bbox": [0, 100, 160, 20], "iscrowd": 1}]
    chip = only_chip(coco(tmp_path, [polygon(), *others], ["Houses", "non-building"]))
    assert_is_the_roof(chip)
    assert (chip["colour"][100:] == GREY).all()


def test_a_misspelt_label_is_pointed_out(tmp_path):
    said = []
    read_labels([coco(tmp_path, [polygon(), polygon(category_id=1)], ["building", "buidling"])], say=said.append)
    assert "ground: 'buidling' (1)." in said[0]


def test_unknown_categories_must_be_named(tmp_path):
    coco(tmp_path, [polygon(), {"bbox": [0, 0, 9, 9], "category_id": 1}], ["Haus", "Auto"])
    with pytest.raises(BadInput, match=r"'auto', 'haus'.*--category"):
        only_chip(tmp_path)
    assert_is_the_roof(only_chip(tmp_path, ["Haus"]))


@pytest.mark.parametrize(
    ("annotations", "image", "cause"),
    [
        ([], {}, "No building is outlined"),
        ([{"segmentation": [[1, 2, 3]]}], {}, "not well formed"),
        ([{}], {}, "lacks 'bbox'"),
        ([polygon(image_id=7)], {}, "No `image_id`"),
        ([{"bbox": [0.1, 0.1, 0.5, 0.5]}], {}, "shares of the picture"),
        ([{"bbox": [500_000, 5_000_000, 9, 9]}], {}, "outside its picture"),
        ([{"segmentation": {"size": [60, 80], "counts": [0, 4800]}}], {}, "80 x 60 pixels is for a picture of 160"),
        ([polygon()], {"file_name": "gone.png"}, "gone.png', which is not there"),
        ([polygon()], {"width": 120, "height": 160}, "160 x 120 pixels, and its labels are for 120 x 160"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(tmp_path, annotations, image, cause):
    with pytest.raises(BadInput, match=cause):
        only_chip(coco(tmp_path, annotations, **image))


def test_pictures_that_share_an_id_are_refused(tmp_path):
    with pytest.raises(BadInput, match="Several pictures"):
        read_labels([coco(tmp_path, [polygon()], pictures=2, id=0)])


def test_a_file_of_other_things_does_not_replace_a_pictures_buildings(tmp_path):
    (coco(tmp_path, [{"bbox": [0, 0, 9, 9]}], ["tree"]) / "labels.json").rename(tmp_path / "trees.json")
    assert_is_the_roof(only_chip(coco(tmp_path, [polygon()])))


def test_a_category_matches_however_its_accents_are_stored(tmp_path):
    assert_is_the_roof(only_chip(coco(tmp_path, [polygon()], ["Geba\u0308ude"]), ["geb\u00e4ude"]))


def test_labels_follow_the_picture_through_every_change(tmp_path):
    crops = Crops([], [only_chip(coco(tmp_path, [polygon()]))], render_share=1, side_px=96)
    for crop in (crops.draw(np.random.default_rng(seed)) for seed in range(30)):
        grey, on_roof = crop.colours.mean(axis=2), crop.buildings > 0
        assert np.mean((grey > (grey.min() + grey.max()) / 2) == on_roof) > 0.95


def test_resnet101_has_the_papers_anchors_and_says_when_it_cannot_be_fetched(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise OSError

    with torch.device("meta"):
        network = BuildingNet("resnet101")
    assert network.rpn.anchor_generator.sizes == ((64,), (128,), (256,))
    assert len(network.backbone.layers.stages[2]) == 23
    monkeypatch.setattr(timm, "create_model", offline)
    with pytest.raises(MeshpilotError, match="Cannot fetch the pretrained timm/resnet101"):
        CliRunner().invoke(command, [str(coco(tmp_path, [polygon()])), "--backbone=resnet101"], catch_exceptions=False)


def test_an_interrupted_run_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setitem(DESIGNS, "tiny", Design("", (1, 1, 1), bottlenecks=False, shrink=16, width=8))
    pictures = read_labels([coco(tmp_path, [polygon()], pictures=2, metres_per_pixel=0.2)])
    recipe, said = Recipe(steps=4, scenes=0, backbone="tiny", batch=2, check_every=2), []

    def train(name, say):
        with pytest.raises(MeshpilotError, match="set aside"):
            run_training(recipe, pictures, tmp_path / name, tmp_path / "work", "cpu", say, BuildingNet)
        return read_network(tmp_path / name / "buildings.rejected.safetensors").state_dict()

    def interrupt(line):
        if line.startswith("step"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("resumed", interrupt)
    resumed, whole = train("resumed", said.append), train("whole", print)
    assert sum(line.startswith("step") for line in said) == 1
    assert all(torch.equal(resumed[name], whole[name]) for name in whole)
    curve = json.loads((tmp_path / "resumed/buildings.rejected.curve.json").read_text())
    assert [check["steps"] for check in curve["checks"]] == [2, 4]
