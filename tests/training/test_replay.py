import numpy as np
import pytest

from app.training.ddqn.replay import PrioritisedReplay


def filled(capacity, count):
    replay = PrioritisedReplay(capacity, state_size=2, alpha=0.5, random=np.random.default_rng(0))
    for number in range(count):
        replay.add(np.full(2, number), number, 0.0, np.full(2, number + 1), False)
    return replay


def test_the_oldest_transitions_make_room():
    batch = filled(capacity=4, count=6).sample(200, beta=1)
    assert set(batch.transitions["action"]) == {2, 3, 4, 5}
    assert (batch.transitions["next_state"] == batch.transitions["state"] + 1).all()


def test_draws_follow_priority_and_importance_undoes_the_bias():
    replay = filled(capacity=10, count=3)
    replay.reprioritise(np.arange(3), np.array([1.0, -4.0, 49.0]))
    batch = replay.sample(20_000, beta=1)
    assert np.bincount(batch.slots) / 20_000 == pytest.approx([0.1, 0.2, 0.7], abs=0.01)
    assert np.bincount(batch.slots, batch.importance) / batch.importance.sum() == pytest.approx([1 / 3] * 3, abs=0.02)
    assert batch.importance.max() == 1


def test_a_new_transition_is_as_likely_as_the_likeliest():
    replay = filled(capacity=10, count=2)
    replay.reprioritise(np.arange(2), np.array([0.0, 100.0]))
    replay.add(np.zeros(2), 2, 0.0, np.zeros(2), True)
    assert np.mean(replay.sample(5000, beta=1).slots == 2) == pytest.approx(0.5, abs=0.03)
