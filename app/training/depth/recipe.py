"""The settings of a run."""

from enum import StrEnum

from pydantic import BaseModel

from app.networks.mono.design import Design

_PEAK_RATE = 0.004
_WARM_UP_STEPS = 40


class Loss(StrEnum):
    MAE = "mae"
    MSE = "mse"
    BERHU = "berhu"


class Method(StrEnum):
    """Of fitting an ensemble."""

    MEAN = "mean"
    GENETIC = "genetic"
    SWARM = "swarm"
    LEAST_SQUARES = "least-squares"


class Recipe(BaseModel, frozen=True):
    design: Design = Design()
    loss: Loss = Loss.BERHU
    steps: int = 6000
    batch: int = 8
    pretrained: bool = True
    frozen: bool = False  # Whether the encoder is left as it starts.
    reuse: int = 1  # Steps for each new batch. The others go back to a recent one, whose features may still hold.
    seed: int = 0
    steps_per_check: int = 500

    def rate(self, step: int) -> float:
        return _PEAK_RATE * min((step + 1) / _WARM_UP_STEPS, 1.0, 1.5 * (1 - step / self.steps))
