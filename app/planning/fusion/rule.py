"""The paper's 768 states, and the rule that gives each its action."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from app.geometry.arrays import Floats

ACTION_COUNT = 10  # The six sides, then the four level ones tilted: forward-right, back-right, forward-left, back-left.


class Side(IntEnum):
    """Of the sensor frame. The paper numbers its locations and its cameras so."""

    FRONT = 0
    RIGHT = 1
    LEFT = 2
    BACK = 3
    UP = 4
    DOWN = 5


LEVEL_SIDES = Side.FRONT, Side.RIGHT, Side.LEFT, Side.BACK
_CLOCKWISE = Side.FRONT, Side.RIGHT, Side.BACK, Side.LEFT


@dataclass(frozen=True)
class State:
    location: Side  # Of the target.
    tilted: bool  # The sensor frame is turned 45° clockwise.
    blocked: tuple[bool, ...]  # For each side.

    @property
    def inputs(self) -> Floats:
        return np.array([self.location, self.tilted, *self.blocked], np.float32)

    def action(self, side: Side) -> int:
        return side + len(Side) if self.tilted and side in LEVEL_SIDES else int(side)


Scorer = Callable[[Floats], Floats]  # From a state's inputs to a score for each action.


def all_states() -> Iterator[State]:
    """In the order of the paper's Table 5."""
    for location, (*blocked, tilted) in itertools.product(Side, itertools.product((True, False), repeat=7)):
        yield State(location, tilted, tuple(reversed(blocked)))


def preferences(location: Side) -> tuple[Side, ...]:
    if location not in LEVEL_SIDES:
        return location, *LEVEL_SIDES, Side.DOWN if location is Side.UP else Side.UP
    right, away, left = (_CLOCKWISE[(_CLOCKWISE.index(location) + turns) % 4] for turns in (1, 2, 3))
    return location, Side.UP, right, left, away, Side.DOWN


def ruled_action(state: State) -> int:
    """The paper has no action for a drone that is shut in. There it is the last in the order, and will be vetoed."""
    order = preferences(state.location)
    return state.action(next((side for side in order if not state.blocked[side]), order[-1]))


def choose(state: State, scorer: Scorer) -> Side | None:
    """The network's best action among those that are not blocked. None is to hover."""
    scores = scorer(state.inputs)
    free = [side for side in Side if not state.blocked[side]]
    return max(free, key=lambda side: scores[state.action(side)], default=None)
