"""The Gymnasium environment of the paper's 3.2.1: keep a stand-off round one of eight outlines."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from app.geometry.arrays import Floats
from app.planning.orbit.polar import (
    ACTION_COUNT,
    LARGEST_ERROR_M,
    LARGEST_STANDOFF_M,
    Variant,
    action_offset_m,
    look,
    state_of,
)
from app.planning.orbit.reward import paper_reward, reward
from app.training.ddqn.orbit_world import MOST_STEPS, OrbitWorld
from app.training.ddqn.outlines import TRAINING_OUTLINES


class OrbitEnv(gymnasium.Env[Floats, np.int64]):
    """An episode's last step gives its `Outcome` as `info["outcome"]`."""

    def __init__(self, variant: Variant = Variant.DEFAULT, episode_steps: int = MOST_STEPS) -> None:
        self._variant = variant
        self._episode_steps = episode_steps
        low = np.array([0, -LARGEST_ERROR_M, -LARGEST_ERROR_M], np.float32)
        high = np.array([LARGEST_STANDOFF_M + LARGEST_ERROR_M, LARGEST_ERROR_M, LARGEST_ERROR_M], np.float32)
        self.observation_space = Box(low[: variant.state_size], high[: variant.state_size])
        self.action_space = Discrete(ACTION_COUNT)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        name = self.np_random.choice(list(TRAINING_OUTLINES))
        self._world = OrbitWorld(TRAINING_OUTLINES[name], self.np_random)
        return self._observe(), {}

    def step(self, action: np.int64) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        world = self._world
        flown_m = world.fly(action_offset_m(self._view, int(action), self._variant))
        if self._variant is Variant.PAPER:
            earned = paper_reward(world.error_m, flown_m, world.failed)
        else:
            earned = reward(world.error_m, world.failed)
        truncated = world.steps >= self._episode_steps
        info = {"outcome": world.outcome()} if world.failed or truncated else {}
        return self._observe(), earned, world.failed, truncated, info

    def _observe(self) -> Floats:
        view = look(self._world.points_m, self._world.measure_position_m())
        assert view is not None  # Every outline has hundreds of points.
        self._view = view
        return state_of(view, self._world.standoff_m, self._variant)
