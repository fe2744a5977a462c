"""The settings of a run."""

from dataclasses import dataclass

_WARM_UP_STEPS = 100


@dataclass(frozen=True)
class Recipe:
    steps: int = 3750
    scenes: int = 40
    seed: int = 0
    batch: int = 16
    drone_sets: int = 25  # Each of a hundred designs.
    decoy_sets: int = 20
    backdrop_sets: int = 20
    validation_scenes: int = 4
    check_every: int = 750

    def rate_share(self, step: int) -> float:
        return min((step + 1) / _WARM_UP_STEPS, 1.0, 2.5 * (1 - step / self.steps))
