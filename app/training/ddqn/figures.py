"""Our versions of the paper's Figures 6, 12, 13 and 14."""

from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np
from matplotlib.figure import Figure

from app.geometry.arrays import Floats
from app.planning.orbit.policy import Policy
from app.resources import resource_path
from app.training.ddqn.curve import Curve, draw_curves
from app.training.ddqn.cylinder_lap import STANDOFF_M, Step, dovecote_cloud, fly_round
from app.training.ddqn.outlines import TRAINING_OUTLINES

_COMMAND_COLUMNS = 3


def paper_figures(policy: Policy) -> dict[str, Figure]:
    """Each under the stem of its file's name."""
    curves = [Curve.load(resource_path("models") / f"{stem}.curve.json") for stem in ("ddqn", "ddqn-paper")]
    cloud_m = dovecote_cloud()
    steps = fly_round(cloud_m, policy)
    return {
        "figure-06-outlines": draw_outlines(),
        "figure-12-training": draw_curves(curves),
        "figure-13-commands": draw_commands(steps),
        "figure-14-lap": draw_lap(steps, cloud_m),
    }


def draw_outlines() -> Figure:
    figure = Figure(figsize=(13, 6), layout="constrained")
    panels = figure.subplots(2, 4, sharex=True, sharey=True).flat
    for letter, axes, (name, outline_m) in zip(ascii_lowercase, panels, TRAINING_OUTLINES.items(), strict=False):
        axes.fill(*outline_m.exterior.xy, facecolor="mistyrose", edgecolor="tab:red", linewidth=2)
        axes.set(title=f"({letter}) {name}", aspect="equal", xlabel="x (m)", ylabel="y (m)")
        axes.label_outer()
        axes.grid(alpha=0.3)
    figure.suptitle("The training outlines. Each episode turns one by a random angle.")
    return figure


def draw_commands(steps: Sequence[Step]) -> Figure:
    lines = [f"{number:>3}  {'; '.join(step.commands)}" for number, step in enumerate(steps, start=1)]
    rows = -(-len(lines) // _COMMAND_COLUMNS)
    figure = Figure(figsize=(12, 0.9 + 0.22 * rows), layout="constrained")
    for column, axes in enumerate(figure.subplots(1, _COMMAND_COLUMNS)):
        text = "\n".join(lines[column * rows : (column + 1) * rows])
        axes.text(0, 1, text, family="monospace", verticalalignment="top", linespacing=1.6)
        axes.set_axis_off()
    figure.suptitle(
        "The Tello commands of each step round the dovecote: turn, fly right, face the target.\n"
        "go takes centimetres forward, left and up, then cm/s. A turn of zero is left out."
    )
    return figure


def draw_lap(steps: Sequence[Step], cloud_m: Floats) -> Figure:
    figure = Figure(figsize=(13, 7))
    figure.subplots_adjust(left=0.06, right=0.95, bottom=0.14, top=0.94, wspace=0.08)
    plan = figure.add_subplot(1, 2, 1)
    path_m = np.array([steps[0].start_m, *(step.end_m for step in steps)])
    plan.plot(*np.array([step.nearest_m for step in steps]).T, ".-", color="tab:red", label="nearest points")
    plan.plot(*path_m.T, ".-", color="tab:blue", label="path")
    plan.plot(*path_m[0], "ko", label="start")
    for label, colour, length_m, yaws_rad in (
        ("facing the target", "tab:red", 1.0, [step.facing_rad for step in steps]),
        ("heading while flying right", "navy", 0.6, [step.moving_rad for step in steps]),
    ):
        arrows = np.cos(yaws_rad), np.sin(yaws_rad)
        plan.quiver(*path_m[:-1].T, *arrows, color=colour, label=label, units="xy", scale=1 / length_m, width=0.025)
    plan.set(title=f"(a) {len(steps)} steps at {STANDOFF_M:g} m", aspect="equal", xlabel="x (m)", ylabel="y (m)")
    plan.grid(alpha=0.3)
    figure.legend(loc="lower center", ncols=5)

    space = figure.add_subplot(1, 2, 2, projection="3d")
    space.scatter(*cloud_m.T, c=cloud_m[:, 2], s=1)
    space.set(title="(b) The cloud, sampled from the simulator's dovecote", aspect="equal")
    space.set(xlabel="x (m)", ylabel="y (m)", zlabel="z (m)")
    return figure
