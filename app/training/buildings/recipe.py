"""The settings of a run."""

from dataclasses import dataclass

_WARM_UP_STEPS = 150


@dataclass(frozen=True)
class Recipe:
    steps: int = 7000
    scenes: int = 14
    seed: int = 0
    backbone: str = "resnet34"
    start: str | None = None  # The digest of the weights that it goes on from.
    batch: int = 4
    render_share: float = 0.15  # Of the crops.
    check_every: int = 500

    def rate_share(self, step: int) -> float:
        return min((step + 1) / _WARM_UP_STEPS, 1.0, 1.6 * (1 - step / self.steps))
