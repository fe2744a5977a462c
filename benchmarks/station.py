"""The station under load: `python -m benchmarks.station watchers` and `python -m benchmarks.station list`."""

import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from app.formats.report.report_file import Report
from app.settings import Settings
from app.station.flights.process import LOG_FILE
from app.station.station import Station
from app.store.models import MissionStatus
from benchmarks.heavy_flight import ORDER_MARK
from benchmarks.running import table_head, table_row
from benchmarks.served import Served, served
from benchmarks.watchers import watching

_LAND_TARGET_S = 0.1
_GROWTH_TARGET_MB = 10.0
_WARM_UP_S = 10.0  # Until the scene has its full size and every watcher has it.
_ORDER_GAP_S = 0.23  # Out of step with the flight's and the feed's ticks.
_LIST_TARGET_RATIO = 2.0
_LIST_TRIES = 100
_QUERIES = {"A page of 10": "limit=10", "The default page": "", "A search for the oldest": "q=Barn"}
_SPREAD = "Samples | Median, ms | 95th percentile, ms | Most, ms"


@click.group()
def main() -> None:
    """Each part prints a Markdown table, and fails if it misses its target."""


@main.command("watchers")
@click.option("--watchers", "count", type=click.IntRange(2, 200), default=20, show_default=True, help="One stalls.")
@click.option("--seconds", type=click.FloatRange(4, 3600), default=120.0, show_default=True)
@click.option("--mesh-mb-per-s", type=click.FloatRange(0.5, 50), default=2.0, show_default=True)
def watch(count: int, seconds: float, mesh_mb_per_s: float) -> None:
    """The server's memory, and Land's time from the request to the flight's process."""
    program = sys.executable, "-m", "benchmarks.heavy_flight", f"--mesh-mb-per-s={mesh_mb_per_s}"
    with ExitStack() as stack:
        data_dir = Path(stack.enter_context(TemporaryDirectory(prefix="meshpilot-")))
        station = stack.enter_context(served(data_dir, program))
        started = station.api.post(f"{station.v1}/missions", json={"drone": "sim:shed", "checklist_confirmed": True})
        started.raise_for_status()
        take_ages_s = stack.enter_context(watching(station.origin, station.token, count))
        time.sleep(_WARM_UP_S)
        take_ages_s()
        station.process.cpu_percent()
        asked_s, memory_mb = _keep_landing(station, started.json()["id"], seconds)
        cores, ages_s = station.process.cpu_percent() / 100, take_ages_s()
        log = next(data_dir.rglob(LOG_FILE)).read_text(encoding="utf-8").splitlines()
    arrived_s = [float(line.removeprefix(ORDER_MARK)) for line in log if line.startswith(ORDER_MARK)]
    if len(arrived_s) != len(asked_s) or not all(ages_s):
        raise click.ClickException("An order was lost, or a watcher got no mesh.")
    land_s = np.subtract(arrived_s, asked_s)
    quarters_mb = [float(np.median(quarter)) for quarter in np.array_split(memory_mb, 4)]
    click.echo(table_head(f"Delay | {_SPREAD}"))
    click.echo(_spread_row("Land requested, to the order in the flight", land_s))
    click.echo(_spread_row("Mesh made, to sent to the slowest watcher that reads", max(ages_s, key=np.mean)))
    click.echo(f"\nThe server's memory by quarter: {', '.join(f'{each:.0f}' for each in quarters_mb)} MB.")
    click.echo(f"It used {cores:.2f} cores.")
    failures = ["Land: over the target."] * bool(np.percentile(land_s, 95) > _LAND_TARGET_S)
    failures += ["The memory grows."] * (quarters_mb[-1] - quarters_mb[1] > _GROWTH_TARGET_MB)
    sys.exit("\n".join(failures) or None)


def _keep_landing(station: Served, mission_id: int, seconds: float) -> tuple[list[float], list[float]]:
    asked_s, memory_mb, end_s = [], [], time.monotonic() + seconds
    while time.monotonic() < end_s:
        asked_s.append(time.time())
        station.api.post(f"{station.v1}/missions/{mission_id}/orders", json={"order": "land"}).raise_for_status()
        memory_mb.append(station.process.memory_info().rss / 1e6)
        time.sleep(_ORDER_GAP_S)
    return asked_s, memory_mb


def _spread_row(name: str, delays_s: list[float] | np.ndarray) -> str:
    figures_s = np.percentile(delays_s, [50, 95, 100])
    return table_row(name, str(len(delays_s)), *(f"{1000 * each_s:.0f}" for each_s in figures_s))


@main.command("list")
@click.option("--missions", "many", type=click.IntRange(11, 100_000), default=1000, show_default=True)
def list_missions(many: int) -> None:
    """The time of GET /missions with 10 missions and with many, taken in turns."""
    failures = []
    with ExitStack() as stack:
        folders = [Path(stack.enter_context(TemporaryDirectory(prefix="meshpilot-"))) for _ in range(2)]
        for folder, count in zip(folders, (10, many), strict=True):
            _fill(folder, count)
        stations = [stack.enter_context(served(folder)) for folder in folders]
        click.echo(table_head(f"Request | 10 missions, ms | {many:,} missions, ms | Ratio"))
        for name, query in _QUERIES.items():
            tries_s = [[_list_time_s(station, query) for station in stations] for _ in range(_LIST_TRIES)]
            few_s, many_s = np.median(tries_s, axis=0)
            click.echo(table_row(name, f"{1000 * few_s:.1f}", f"{1000 * many_s:.1f}", f"{many_s / few_s:.2f}"))
            failures += [f"{name}: over the target."] * bool(many_s > _LIST_TARGET_RATIO * few_s)
    sys.exit("\n".join(failures) or None)


def _fill(data_dir: Path, count: int) -> None:
    with closing(Station(Settings(data_dir=data_dir))) as station:
        for number in range(count):
            mission = station.missions.add("scan", f"Shed {number}" if number else "Barn", {"drone": "sim:shed"})
            folder = station.missions.folder(mission)
            folder.mkdir(parents=True, exist_ok=True)
            Report("complete", 600, 590, "range", 0.9, ()).save(folder)
            station.missions.end(mission.id, MissionStatus.COMPLETE, None)


def _list_time_s(station: Served, query: str) -> float:
    begun_s = time.perf_counter()
    station.api.get(f"{station.v1}/missions?{query}").raise_for_status()
    return time.perf_counter() - begun_s


if __name__ == "__main__":
    main()
