"""The true paths of some Go to flights, over the true walls and the maps that they made."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from app.formats.mission.journey import Journey
from app.sim.scenes.section import section_m
from app.sim.truth import Truth

OUT_DIR, TRUTH_FILE = "goto", "truth.json"  # In a flight's folder.
_CELL_COLOURS = ListedColormap(["#c8c8c8", "#ffffff", "#6a5a8a"])  # Unknown, free, occupied.
_ACROSS = 4


def draw_paths(folders: Sequence[Path], file: Path) -> None:
    rows = max(math.ceil(len(folders) / _ACROSS), 1)
    figure = Figure(figsize=(5.5 * _ACROSS, 4 * rows), layout="constrained")
    for number, folder in enumerate(folders, 1):
        if journey := Journey.load(folder / OUT_DIR):
            _draw(
                figure.add_subplot(rows, _ACROSS, number, title=folder.name), journey, Truth.load(folder / TRUTH_FILE)
            )
    figure.savefig(file, dpi=90)


def _draw(axes: Axes, journey: Journey, truth: Truth) -> None:
    if journey.floor_plan:
        plan = journey.floor_plan.message()
        (west_m, south_m), (east_m, north_m) = plan.origin_m, plan.origin_m + plan.cell_m * np.array(plan.cells.shape)
        axes.imshow(
            plan.cells.T, _CELL_COLOURS, vmin=0, vmax=2, origin="lower", extent=(west_m, east_m, south_m, north_m)
        )
    walls_m = section_m(truth.scene.obstacle_triangles_m, journey.goal_m[2])
    axes.add_collection(LineCollection(list(walls_m), colors="#d55e00", linewidths=0.7), autolim=False)
    axes.plot(*truth.path_m[:, :2].T, color="#0072b2")
    axes.plot(*journey.goal_m[:2], "x", color="#000000")
    for point in journey.key_points:
        axes.text(*point.place_m, point.kind[0].upper(), color="#009e73", ha="center", va="center", weight="bold")
