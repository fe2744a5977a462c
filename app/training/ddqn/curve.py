"""A run's learning curve: its file and its picture (the paper's Figure 12)."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pydantic import BaseModel, ValidationError

from app.errors import BadInput
from app.planning.orbit.polar import Variant
from app.training.ddqn.orbit_world import Outcome

_TITLES = {Variant.DEFAULT: "Default recipe", Variant.PAPER: "The paper's state, network and reward"}


class Episode(BaseModel, frozen=True):
    reward: float
    steps: int
    laps: float
    failed: bool
    rms_error_m: float

    @classmethod
    def of(cls, outcome: Outcome, reward: float) -> Episode:
        return cls(
            reward=round(reward, 1),
            steps=outcome.steps,
            laps=round(outcome.laps, 2),
            failed=outcome.collided or outcome.strayed,
            rms_error_m=round(outcome.rms_error_m, 3),
        )


class Curve(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    variant: Variant
    episodes: tuple[Episode, ...]

    @classmethod
    def load(cls, path: Path) -> Curve:
        try:
            return cls.model_validate_json(path.read_bytes())
        except (OSError, ValidationError) as error:
            raise BadInput(f"Cannot read the learning curve {path}. `meshpilot train ddqn` makes it anew.") from error


def draw_curves(curves: Sequence[Curve]) -> Figure:
    """A column for each run. Reward alone can flatter a policy, so the true distance error stands under it."""
    figure = Figure(figsize=(6.5 * len(curves), 6), layout="constrained")
    for curve, (above, below) in zip(
        curves, figure.subplots(2, len(curves), sharex="col", squeeze=False).T, strict=True
    ):
        failed = np.array([episode.failed for episode in curve.episodes], dtype=bool)
        _draw_series(above, [episode.reward for episode in curve.episodes], failed)
        _draw_series(below, [episode.rms_error_m for episode in curve.episodes], failed)
        steps = sum(episode.steps for episode in curve.episodes)
        above.set(title=f"{_TITLES[curve.variant]} ({steps:,} steps)", ylabel="Reward of the episode")
        below.set(xlabel="Episode", ylabel="RMS distance error (m)", ylim=(0, None))
        below.legend(loc="upper right")
    return figure


def _draw_series(axes: Axes, values: Sequence[float], failed: np.ndarray) -> None:
    numbers, series = np.arange(1, len(values) + 1), np.array(values)
    window = max(len(values) // 15, 1)
    average = [series[max(end - window, 0) : end].mean() for end in numbers]
    axes.plot(numbers[~failed], series[~failed], ".", color="tab:blue", alpha=0.35, label="flown to the step limit")
    axes.plot(numbers[failed], series[failed], "x", color="tab:orange", markersize=4, label="collided or strayed")
    axes.plot(numbers, average, color="black", label=f"mean of the last {window}")
    axes.grid(alpha=0.3)
