"""The settings of a run, and how its steps change as its time passes."""

from dataclasses import dataclass

import numpy as np

_PEAK_RATE = 0.0015
_WARM_UP_STEPS = 50
_MOST_CHECKS = 16
_LARGE_FROM = 0.75  # Of the run. Small crops teach faster; large ones have the statistics of whole pictures.
_STEPS_OF_A_SHAPE = 16  # Torch compiles its CPU convolutions for each shape, and remembers only a few.


@dataclass(frozen=True)
class Recipe:
    minutes: float = 55
    scenes: int = 24
    seed: int = 0
    renders_per_scene: int = 50
    validation_scenes: int = 2
    validation_renders_per_scene: int = 16
    validation_side_px: int = 192

    @property
    def checks(self) -> int:
        return min(max(round(self.minutes), 1), _MOST_CHECKS)


@dataclass(frozen=True)
class Lesson:
    """One step's settings."""

    size: tuple[int, int]  # Width and height of the crops.
    source_count: int
    hypothesis_counts: tuple[int, int, int]
    depth_count: int
    rate: float


def lesson_at(step: int, progress: float) -> Lesson:
    """`progress` is the share of the run's time that has passed."""
    rng = np.random.default_rng(step // _STEPS_OF_A_SHAPE)
    if progress < _LARGE_FROM:
        size, counts = (128, 128), ((24, 16, 8), (32, 16, 8), (48, 32, 8))[rng.integers(3)]
    else:
        size, counts = ((192, 128), (128, 192), (192, 192))[rng.integers(3)], (48, 32, 8)
    rate = _PEAK_RATE * min((step + 1) / _WARM_UP_STEPS, 1.0, 1.25 * max(1 - progress, 0.0))
    return Lesson(size, 1 if rng.random() < 0.12 else 2, counts, counts[0] * (2 + step % 3), rate)
