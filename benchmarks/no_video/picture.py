"""A picture of one flight: from above, and against time."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from app.mapping.space.room import HEADROOM_M
from app.messages import Coverage, FlightStatus, Grade, SpaceMap, TargetLock
from app.missions.scan.estimate import estimate
from benchmarks.no_video.flown import Flight
from benchmarks.no_video.timeline import MODES, modes

_MODE_COLOURS = dict(zip(MODES, ("#0072b2", "#e69f00", "#cc79a7", "#56b4e9", "#000000"), strict=True))
_GRADE_COLOURS = {Grade.GOOD: "#009e73", Grade.WEAK: "#f0c000", Grade.UNSEEN: "#d55e00"}
_SPACE_COLOURS = ListedColormap(["#c8c8c8", "#ffffff", "#6a5a8a"])  # Unknown, free, occupied.


def draw(flight: Flight, title: str, file: Path) -> None:
    figure = Figure(figsize=(16, 9), layout="constrained")
    axes = figure.subplot_mosaic("AAAHH;AAAFF;AAAGM")
    figure.suptitle(title, fontsize=9, wrap=True)
    colours = np.array([_MODE_COLOURS[mode] for mode in modes(flight)])
    _from_above(axes["A"], flight, colours)
    _against_time(axes["H"], axes["F"], flight, colours)
    _from_the_side(axes["G"], axes["M"], flight)
    figure.savefig(file, dpi=90)


def _from_above(axes: Axes, flight: Flight, colours: np.ndarray) -> None:
    track = np.array(flight.truth.track)
    height_m = float(np.median(track[:, 3]))
    for space in flight.all(SpaceMap)[-1:]:
        top_m = height_m + HEADROOM_M
        state = np.where(space.occupied_from_m < top_m, 2, space.free_to_m >= top_m)
        (west_m, south_m), (east_m, north_m) = space.origin_m, space.origin_m + space.cell_m * np.array(state.shape)
        extent = west_m, east_m, south_m, north_m
        axes.imshow(state.T, _SPACE_COLOURS, vmin=0, vmax=2, origin="lower", extent=extent, interpolation="nearest")
    triangles_m = flight.truth.scene.triangles_m[..., :2]
    axes.add_collection(PolyCollection(list(triangles_m), facecolors="none", edgecolors="#60402040", linewidths=0.4))
    axes.plot(*flight.plan.fence_m.exterior.xy, color="#d55e00", label="fence")
    for zone_m in flight.plan.no_fly_m:
        axes.fill(*zone_m.exterior.xy, color="#d55e00", alpha=0.3)
    axes.plot(*estimate(flight.plan).preview.route_m[:, :2].T, "--", color="#009e73", linewidth=0.8, label="preview")
    axes.plot(*flight.plan.region_m.exterior.xy, ":", color="#d55e00", label="region")
    for lock in flight.all(TargetLock)[-1:]:
        axes.fill(*lock.outline_m.T, fill=False, linestyle="--", label="lock")
    for coverage in flight.all(Coverage)[-1:]:
        for grade, colour in _GRADE_COLOURS.items():
            x_m, y_m, _ = coverage.points_m[coverage.grades == grade].T
            axes.scatter(x_m, y_m, s=6, c=colour, label=grade.name.lower())
    for mode, colour in _MODE_COLOURS.items():
        axes.scatter(track[colours == colour, 1], track[colours == colour, 2], s=5, c=colour, label=mode)
    x_m, y_m, _, yaw_rad = track[::15, 1:].T
    axes.quiver(x_m, y_m, np.cos(yaw_rad), np.sin(yaw_rad), color=colours[::15], width=0.0015, scale=35)
    for time_s, *place_m in track[::100, :3]:
        axes.annotate(f"{time_s - flight.takeoff_s:.0f}", (place_m[0], place_m[1]), fontsize=8, color="#aa0000")
    west_m, south_m, east_m, north_m = flight.plan.fence_m.buffer(1).bounds
    axes.set(xlim=(west_m, east_m), ylim=(south_m, north_m), aspect="equal")
    axes.set_title(f"The last map at {height_m:.1f} m: free is white, unknown grey, occupied violet", fontsize=9)
    axes.legend(fontsize=7, ncols=2, loc="lower left")


def _against_time(height: Axes, score: Axes, flight: Flight, colours: np.ndarray) -> None:
    times_s = flight.truth.times_s - flight.takeoff_s
    height.scatter(times_s, flight.truth.path_m[:, 2], 4, colours)
    placed = [(status.stamp_s, *status.position_m) for status in flight.all(FlightStatus) if status.position_m]
    if placed:
        stamps_s, *believed_m = np.array(placed).T
        true_m = [np.interp(stamps_s, flight.truth.times_s, column) for column in flight.truth.path_m.T]
        error_m = np.linalg.norm(np.subtract(believed_m, true_m), axis=0)
        height.plot(stamps_s - flight.takeoff_s, error_m, color="#888888", linewidth=0.8, label="the pilot's error")
        height.legend(fontsize=7)
    height.set(ylabel="Height, m")
    progress = flight.progress
    for name, values in (("F-score", progress.f_score), ("precision", progress.precision), ("recall", progress.recall)):
        score.plot(progress.times_s, values, label=name, linewidth=2 if name == "F-score" else 0.8)
    score.plot(*flight.reported.T, "k--", label="reported coverage")
    score.set(xlabel="Time in the air, s", ylim=(0, 1.02))
    score.legend(fontsize=7)
    for axes in (height, score):
        axes.grid(alpha=0.3)


def _from_the_side(graded: Axes, missed: Axes, flight: Flight) -> None:
    """The target unrolled: bearing from its centre against height."""

    def unrolled(points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x_m, y_m = (points_m[:, :2] - flight.truth.scene.centre_m).T
        return np.degrees(np.arctan2(y_m, x_m)), points_m[:, 2]

    for coverage in flight.all(Coverage)[-1:]:
        for grade, colour in _GRADE_COLOURS.items():
            graded.scatter(*unrolled(coverage.points_m[coverage.grades == grade]), 4, colour)
    missed.scatter(*unrolled(flight.progress.missed_m), 2, _GRADE_COLOURS[Grade.UNSEEN])
    for axes, title in ((graded, "Reported grades"), (missed, "Really missed")):
        axes.set(xlim=(-180, 180), ylim=(0, flight.truth.scene.height_m + 0.5), xlabel="Bearing, degrees")
        axes.set_title(title, fontsize=9)
