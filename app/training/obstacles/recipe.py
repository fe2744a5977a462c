"""The settings of a run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    variant: str = "ranging"  # Or "paper".
    steps: int = 4000
    scenes: int = 63
    seed: int = 0
    pictures_a_scene: int = 280
    validation_scenes: int = 7  # One of each kind of place.
    test_scenes: int = 21
    pictures_a_held_out_scene: int = 150
