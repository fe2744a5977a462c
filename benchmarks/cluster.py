"""Depth maps on one Dask worker and on two: `python -m benchmarks.cluster FOLDER`, on any job's result."""

import tempfile
import time
from contextlib import closing
from pathlib import Path

import click
import numpy as np
from distributed import Client

from app.geometry.arrays import Floats
from app.mapping.sparse_map import SparseMap
from app.missions.back_ends.choice import DEPTH_METHODS, SWEEP, choose
from app.missions.results.depth import ResultDepth
from benchmarks.local_cluster import LocalCluster
from benchmarks.running import FOLDER, table_head, table_row

_WARM_UP_KEYFRAMES = 6


def _timed(sparse: SparseMap, method: str, scheduler: str | None) -> tuple[float, float, list[Floats]]:
    """Seconds until the last map had come, and until all were checked against each other, which is done here."""
    depth = ResultDepth(choose(depth=method, scheduler=scheduler), "final")
    with tempfile.TemporaryDirectory() as warm_up, tempfile.TemporaryDirectory() as folder:
        depth.measure(sparse.keyframes[:_WARM_UP_KEYFRAMES], Path(warm_up), lambda _: None)
        started_s = time.time()
        maps = depth.measure(sparse.keyframes, Path(folder), lambda _: None)
        checked_s = time.time() - started_s
        measured_s = max(path.stat().st_mtime for path in Path(folder).glob("*-raw.npy")) - started_s
        return measured_s, checked_s, [each.depth for each in maps.values()]


@click.command()
@click.argument("folder", type=FOLDER)
@click.option("--depth", type=click.Choice(DEPTH_METHODS), default=SWEEP, show_default=True)
def main(folder: Path, depth: str) -> None:
    """Prints a Markdown table. Each worker is tied to a core of its own, which needs Linux or Windows."""
    sparse = SparseMap.load(folder / "map")
    rows = {"This process, every core": _timed(sparse, depth, None)}
    with tempfile.TemporaryDirectory() as work, closing(LocalCluster(Path(work))) as cluster:
        for count, core in enumerate(cluster.scheduler.cpu_affinity()[:2], 1):
            cluster.add_worker().cpu_affinity([core])
            with Client(cluster.address) as client:
                client.wait_for_workers(count)
            rows[f"Dask, {count} one-core"] = _timed(sparse, depth, cluster.address)
    _, (one_s, _, one), _ = rows.values()
    click.echo(table_head("Workers | Maps | Stereo, s | Against one worker | With the checks, s | Same maps as one"))
    for name, (measured_s, checked_s, maps) in rows.items():
        same = "yes" if len(maps) == len(one) and all(map(np.array_equal, maps, one)) else "no"
        figures = f"{measured_s:.1f}", f"{one_s / measured_s:.2f}", f"{checked_s:.1f}"
        click.echo(table_row(name, str(len(maps)), *figures, same))


if __name__ == "__main__":
    main()
