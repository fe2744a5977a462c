import dataclasses

import numpy as np
import pytest

from app.errors import BadInput
from app.networks.fusion import load_fusion
from app.networks.obstacle_net import load_obstacle_net
from app.perception.obstacles import FARTHEST_M, ObstacleSensor, sight_from_depth
from app.planning.fusion.rule import all_states, ruled_action
from app.resources import resource_path
from app.training.fusion import train_fusion
from app.training.obstacles import renders, run
from app.training.obstacles.recipe import Recipe
from app.training.obstacles.score import score


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return renders.cached_renders(tmp_path_factory.mktemp("renders"), [5], 48, close_ups=False)


@pytest.mark.parametrize(
    ("right_m", "down_m", "depth_m", "blocked"),
    [(0, 0, 2.9, True), (0, 0, 3.1, False), (0.5, -0.4, 2, True), (0.7, 0, 2, False), (0, 0.6, 2, False)],
)
def test_a_label_is_a_surface_in_the_box(right_m, down_m, depth_m, blocked):
    depths_m = np.full((1, 256, 256), 50.0)
    depths_m[0, int(128 + 128 * down_m / depth_m), int(128 + 128 * right_m / depth_m)] = depth_m
    sight = sight_from_depth(depths_m)
    assert sight.blocked.tolist() == [blocked]
    assert sight.fan_m[0, int(10 + 10 * right_m / depth_m)] == (depth_m if down_m < 0.5 else FARTHEST_M)


def test_the_shipped_cnn_is_right_in_a_place_that_it_never_saw(unseen):
    tested = score(load_obstacle_net(), unseen)
    assert tested.blocked_share > 0.1 and tested.accuracy > 0.9 and tested.missed_share < 0.3


@pytest.mark.parametrize("variant", ["ranging", "paper"])
def test_a_run_makes_weights_that_a_flight_can_load(unseen, variant, tmp_path, monkeypatch):
    monkeypatch.setattr(renders, "cached_renders", lambda *_, **__: unseen[:2])
    monkeypatch.setattr(run, "_BATCH", 2)
    path = tmp_path / "new.safetensors"
    tested = run.run_training(dataclasses.replace(Recipe(), variant=variant, steps=2), path, tmp_path, "cpu", print)
    sight = ObstacleSensor(path).see([record["picture"] for record in unseen[:4]], 1.2)
    assert tested.pictures == 2 and sight.fan_m.shape == (4, 20) and np.isfinite(sight.clear_m).all()


def test_fusion_is_trained_until_it_is_exact(tmp_path):
    network, states = load_fusion(train_fusion(tmp_path, 1, print)), list(all_states())
    assert network.scores(np.stack([s.inputs for s in states])).argmax(1).tolist() == list(map(ruled_action, states))


@pytest.mark.parametrize(("name", "cause"), [("fusion.safetensors", "another network"), ("fusion.md", "damaged")])
def test_other_files_are_refused_as_weights(name, cause):
    with pytest.raises(BadInput, match=cause):
        ObstacleSensor(resource_path("models") / name)
