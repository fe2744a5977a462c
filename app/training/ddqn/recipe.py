"""The settings of a training run."""

from dataclasses import dataclass
from enum import StrEnum

from app.planning.orbit.polar import Variant

_SMALLEST_EPSILON = 0.01
_EPSILON_DECAY = 0.9992


class EpsilonDecay(StrEnum):
    RUN = "run"  # From 1 to 0.01 over the run, however long it is.
    STEP = "step"  # As the paper's Algorithm 1 has it.
    EPISODE = "episode"  # As its Table 1 has it.


@dataclass(frozen=True)
class Recipe:
    variant: Variant = Variant.DEFAULT
    seed: int = 0
    steps: int = 96_000  # Of the environment. One update follows each step of the parallel episodes.
    episode_steps: int = 150
    parallel_episodes: int = 16
    epsilon_decay: EpsilonDecay = EpsilonDecay.RUN
    batch_size: int = 64
    gamma: float = 0.8
    learning_rate: float = 0.001
    anneal: bool = True  # The learning rate falls to zero, so that the last weights are settled ones.
    tau: float = 0.1
    memory: int = 50_000  # Transitions.
    alpha: float = 0.6
    first_beta: float = 0.4  # Rises to 1.

    def epsilon(self, steps: int, episodes: int) -> float:
        """The chance of a random action after so many steps and finished episodes."""
        if self.epsilon_decay is EpsilonDecay.RUN:
            return _SMALLEST_EPSILON ** (steps / self.steps)
        decays = steps if self.epsilon_decay is EpsilonDecay.STEP else episodes
        return max(_EPSILON_DECAY**decays, _SMALLEST_EPSILON)


# Tables 1 and 3.
PAPER_RECIPE = Recipe(
    variant=Variant.PAPER,
    steps=2500 * 500,
    episode_steps=500,
    parallel_episodes=1,
    batch_size=32,
    gamma=0.95,
    anneal=False,
    memory=2000,
)
