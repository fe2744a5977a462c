"""Prioritised experience replay (the paper's Equation 3), with the importance weights that it leaves out."""

from typing import NamedTuple

import numpy as np

from app.geometry.arrays import Floats, Ints

_SMALLEST_PRIORITY = 1e-3  # So that every transition can be drawn again.


class Batch(NamedTuple):
    slots: Ints
    transitions: np.ndarray  # With the fields state, action, reward, next_state and terminal.
    importance: Floats


class PrioritisedReplay:
    def __init__(self, capacity: int, state_size: int, alpha: float, random: np.random.Generator) -> None:
        state = ("f4", (state_size,))
        fields = [("state", state), ("action", "i8"), ("reward", "f4"), ("next_state", state), ("terminal", "?")]
        self._transitions = np.zeros(capacity, dtype=fields)
        self._chances = np.zeros(capacity)  # Priority to the power alpha.
        self._highest_chance = 1.0
        self._added = 0
        self._alpha = alpha
        self._random = random

    def __len__(self) -> int:
        return min(self._added, len(self._transitions))

    def add(self, state: Floats, action: int, reward: float, next_state: Floats, terminal: bool) -> None:
        """Replaces the oldest when full. A new transition has the highest priority seen so far."""
        slot = self._added % len(self._transitions)
        self._transitions[slot] = (state, action, reward, next_state, terminal)
        self._chances[slot] = self._highest_chance
        self._added += 1

    def sample(self, count: int, beta: float) -> Batch:
        cumulative = np.cumsum(self._chances[: len(self)])
        slots = np.searchsorted(cumulative, self._random.uniform(0, cumulative[-1], count))
        importance = self._chances[slots] ** -beta  # N and the sum of chances cancel in the next line.
        return Batch(slots, self._transitions[slots], (importance / importance.max()).astype(np.float32))

    def reprioritise(self, slots: Ints, td_errors: Floats) -> None:
        self._chances[slots] = (np.abs(td_errors) + _SMALLEST_PRIORITY) ** self._alpha
        self._highest_chance = max(self._highest_chance, self._chances[slots].max())
