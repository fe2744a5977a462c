"""Sparse-to-dense beside interpolating the same points: `python -m benchmarks.single_depth`."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np
from scipy.interpolate import griddata
from scipy.ndimage import distance_transform_edt

from app.capture.video import read_video
from app.cli.options.depth import source_of
from app.geometry.arrays import Floats, Image
from app.networks.mono.ensemble import Points
from app.networks.mono.files import load_ensemble
from app.networks.mono.hints import NEIGHBOURS
from app.training.depth.data_sets import DataSet
from app.training.depth.depth_files import read_depth
from app.training.depth.pairs import Pair, Pairs, Split
from app.training.depth.points import tracker_points
from app.training.depth.scores import USUAL_POINTS, Estimator, Scores, Trial
from benchmarks.running import FOLDER, RESULTS, ROOT, table_head, table_row

SCORE_COLUMNS = "RMSE (m) | REL | δ1 | δ2 | δ3"
_DRAWS = 3  # Of points in each of the few metric photos.
_GAPS = {"under 5 %": (0, 0.05), "5 to 15 %": (0.05, 0.15), "over 15 %": (0.15, 2)}  # Of the picture's width.
_OFF = 1.25

data_option = click.option("--data", type=FOLDER, default=ROOT.parent / "shared" / "data", help="Holds the real sets.")
work_option = click.option("--work", type=FOLDER, default=RESULTS / "single-depth", help="For renders and models.")


def score_cells(scores: Scores) -> list[str]:
    return [f"{value:.3f}" for value in (scores.rmse_m, scores.rel, *scores.deltas)]


def interpolated(image: Image, points: Points | None) -> Floats:
    """At the picture's full size: the nearest point's depth, and linear in depth and in inverse depth."""
    assert points is not None
    (pixels, depths_m), marked = points, np.zeros(image.shape[:2])
    marked[tuple(pixels.astype(int).T[::-1])] = depths_m
    nearest = marked[tuple(distance_transform_edt(marked == 0, return_distances=False, return_indices=True))]
    linear, inverse = griddata(pixels, np.column_stack([depths_m, 1 / depths_m]), np.indices(marked.shape[::-1]).T).T
    stack = np.array([nearest, linear.T, 1 / inverse.T])
    return np.where(np.isnan(stack), nearest, stack)  # Outside the points' hull.


def filmed_pairs(folder: Path) -> Pairs:
    depths = {path.stem: path for path in (folder / "truth" / "depth").glob("*.png")}
    frames = (frame for frame in read_video(folder / "video.mp4") if frame.name in depths)
    return [partial(Pair, frame.name, frame.image, read_depth(depths[frame.name])[0]) for frame in frames]


def even_rows(name: str, network: Estimator, pairs: Pairs) -> Iterator[str]:
    trial, methods = Trial(USUAL_POINTS), ("nearest point", "linear", "linear in inverse depth", "network")
    for method, scores in zip(
        methods, [*trial.score_each(interpolated, pairs), trial.score(network, pairs)], strict=True
    ):
        yield table_row(name, method, *score_cells(scores))


def tracker_rows(name: str, network: Estimator, pairs: Pairs) -> Iterator[str]:
    rng, pictures = np.random.default_rng(0), []
    for pair in (read() for read in pairs):
        image = np.asarray(cv2.resize(pair.image, (192, 144), interpolation=cv2.INTER_AREA), np.uint8)
        truth_m = cv2.resize(pair.depth_m, (192, 144), interpolation=cv2.INTER_NEAREST_EXACT).astype(np.float32)
        points, unmarked = tracker_points(image, truth_m, rng), np.ones(truth_m.shape)
        if len(points[1]) < NEIGHBOURS or (depth_m := network(image, points)) is None:
            continue
        unmarked[tuple(points[0].astype(int).T[::-1])] = 0
        maps = [distance_transform_edt(unmarked) / 192, interpolated(image, points)[2], cv2.resize(depth_m, (192, 144))]
        pictures.append(np.array([*maps, truth_m])[:, truth_m > 0])
    gaps, *estimates_m, truth_m = np.concatenate(pictures, axis=1)
    for label, (least, most) in _GAPS.items():
        chosen = (gaps >= least) & (gaps < most)
        ratios = np.array(estimates_m)[:, chosen] / truth_m[chosen]
        shares = [np.mean(wrong, axis=1) for wrong in (ratios > _OFF, ratios < 1 / _OFF)]
        yield table_row(name, label, *(f"{learned:.1%} ({linear:.1%})" for linear, learned in shares))


def cpu_ms(network: Estimator, pairs: Pairs) -> float:
    spent_s = []

    def timed(image: Image, points: Points | None) -> Floats | None:
        started_s = time.process_time()
        depth_m = network(image, points)
        spent_s.append(time.process_time() - started_s)
        return depth_m

    Trial(USUAL_POINTS).score(timed, pairs)
    return 1000 * float(np.median(spent_s))


@click.command()
@click.option("--weights", type=click.Path(path_type=Path), help="[default: the shipped model]")
@data_option
@work_option
def main(weights: Path | None, data: Path, work: Path) -> None:
    network, photos = load_ensemble(weights).estimate, DataSet(data / "indoor_depth" / "metric").pairs(Split.TEST)
    sets = {
        "indoor_depth/metric": list(photos) * _DRAWS,
        "seven_scenes": filmed_pairs(data / "seven_scenes"),
        "held-out renders": source_of(None, work, sparse=True).pairs(Split.TEST),
    }
    click.echo(table_head(f"Pictures | From {USUAL_POINTS} even points | {SCORE_COLUMNS}"))
    for name, pairs in sets.items():
        click.echo("\n".join(even_rows(name, network, pairs)))
    click.echo("\nFrom points like a tracker's. In brackets: linear in inverse depth.\n")
    click.echo(table_head(f"Pictures | Widths to the nearest point | Too far by {_OFF} or more | Too near by as much"))
    for name, pairs in sets.items():
        click.echo("\n".join(tracker_rows(name, network, pairs)))
    click.echo(f"\n{cpu_ms(network, photos):.0f} CPU ms a picture.")


if __name__ == "__main__":
    main()
