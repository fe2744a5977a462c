import numpy as np
import pytest
import torch

from app.networks.drone_net import DroneNet, cell_centres_px
from app.perception.drones import Box, load_drone_detector
from app.training.drones import renders, run
from app.training.drones.collage import Scraps
from app.training.drones.learner import detection_loss
from app.training.drones.measure import average_precision
from app.training.drones.recipe import Recipe

GREEN = np.full((256, 256, 3), (0, 90, 0), np.uint8)
SCRAPS = Scraps([np.full((50, 144, 4), 255, np.uint8)], [np.zeros((90, 90, 4), np.uint8)], [GREEN])


def test_average_precision_counts_a_repeat_and_a_miss():
    truth = np.array([[0, 0, 10, 10], [20, 20, 30, 30], [50, 50, 60, 60], [70, 70, 80, 80]])
    found = [Box(0, 0, 10, 10, 0.9), Box(0, 0, 10, 11, 0.8), Box(20, 20, 30, 31, 0.7)]
    assert average_precision([found], [truth]) == pytest.approx((26 + 25 * 2 / 3) / 101)
    assert average_precision([[]], [truth]) == 0


def test_a_collages_boxes_hold_its_drones():
    rng = np.random.default_rng(0)
    collages = [SCRAPS.collage(rng) for _ in range(30)]
    boxes = [(picture, box.astype(int)) for picture, boxes, _ in collages for box in boxes if box.any()]
    assert len(boxes) > 30
    assert np.median([np.mean(picture[y0:y1, x0:x1, 0] > 100) for picture, (x0, y0, x1, y1) in boxes]) > 0.95


def test_the_loss_is_nothing_only_for_the_right_answer():
    truth = torch.tensor([[[10.0, 22, 30, 34], [0, 0, 0, 0]]])
    logits = torch.where((cell_centres_px(torch.empty(8, 8)) == torch.tensor([20, 28])).all(-1), 20.0, -20.0)[None]
    boxes = truth[0, 0].expand(1, 8, 8, 4)
    assert detection_loss(logits, boxes, truth) < 1e-4
    assert min(detection_loss(logits.roll(3, 1), boxes, truth), detection_loss(logits, boxes + 4, truth)) > 0.5


def test_an_interrupted_run_carries_on_and_poor_weights_are_set_aside(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "_data", lambda *_: (SCRAPS, [GREEN, np.array([[0.0, 0, 9, 9]])]))
    recipe, said = Recipe(steps=2, batch=1, check_every=1), []

    def interrupt(line):
        if line.startswith("step"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run.run_training(recipe, tmp_path / "out", tmp_path / "work", "cpu", interrupt, DroneNet)
    trained = run.run_training(recipe, tmp_path / "out", tmp_path / "work", "cpu", said.append, DroneNet)
    assert [line.split()[1] for line in said[1:]] == ["2"]
    assert "AP50" in trained.fault and trained.path.name == "drone-detector.rejected.safetensors"
    assert load_drone_detector(trained.path).detect([GREEN]) == [[]]


def test_kept_renders_come_back_as_they_were_drawn(tmp_path):
    def make(seed):
        return [np.arange(seed), GREEN]

    np.save(tmp_path / "v1-drones-make-3.npy", renders._packed(make, 3))
    assert all(map(np.array_equal, renders.cached(tmp_path, make, [3]), make(3)))
