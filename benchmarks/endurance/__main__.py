"""Thirty missions of mixed kinds on one server: `python -m benchmarks.endurance`. It runs on Linux and macOS."""

import os
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import click
import numpy as np
import psutil

from benchmarks.endurance.client import Client
from benchmarks.endurance.errands import ERRANDS
from benchmarks.endurance.footage import short_footage
from benchmarks.endurance.footprint import COUNTED, Footprint, Gauge
from benchmarks.running import RESULTS, table_head, table_row
from benchmarks.served import Served, served
from benchmarks.watchers import Watcher

_GROWTH_TARGET_MB = 10.0
_ORPHANS_S = 30.0  # For a killed flight's stages to land and save.
_SETTLE_S = 6.0  # A closed socket's thread sleeps until its next ping.
_DELETED_EVERY = 5  # It shares no factor with the number of errands, so each kind has its turn.


@click.command()
@click.option("--missions", "count", type=click.IntRange(1, 200), default=30, show_default=True)
@click.option("--only", multiple=True, type=click.Choice(list(ERRANDS)), help="Run only these, in turn.")
def main(count: int, only: Sequence[str]) -> None:
    """Prints Markdown tables, and fails if what the idle server holds has grown."""
    names, footage = only or list(ERRANDS), short_footage(RESULTS / "endurance")
    endings: dict[str, Counter[str]] = {name: Counter() for name in names}
    footprints: list[Footprint] = []
    with _gauged_station() as (client, gauge):
        last = gauge.read(0)
        for number, name in enumerate(islice(cycle(names), count), start=1):
            began_s = time.monotonic()
            with _watched(client.station, is_reading=number % 3 > 0):
                mission = client.await_end(ERRANDS[name](client, footage))
            _wait_out(gauge)
            if number % _DELETED_EVERY == 0:
                client.call("DELETE", f"missions/{mission['id']}")
            footprints.append(last := _when_idle(gauge, number - number // _DELETED_EVERY, last))
            endings[name][mission["status"]] += 1
            ending = f"{mission['status']} in {time.monotonic() - began_s:.0f} s. {mission['reason'] or ''}"
            click.echo(f"{number}. {name}: {ending}\n   {last}", err=True)
    click.echo(table_head("Mission | How it ended"))
    for name, statuses in endings.items():
        click.echo(table_row(name, ", ".join(f"{times} {status}" for status, times in statuses.items())))
    click.echo(f"\n{_by_fifths(footprints)}\n")
    if failures := growth(footprints, warm_up=len(names)):
        sys.exit("\n".join(failures))
    click.echo("Nothing grows." if count > len(names) else "No kind of mission was run twice, so growth cannot show.")


def growth(footprints: Sequence[Footprint], warm_up: int) -> list[str]:
    """The first mission of a kind may load code and fill caches. After that nothing may be added, or left over."""
    first, last = footprints[:warm_up], footprints[-1]
    most = np.max([each.counts for each in first], axis=0)
    rises = zip(COUNTED, most, last.counts, strict=True)
    failures = [f"{name}: from {before} to {after}." for name, before, after in rises if after > before]
    if (grown_mb := last.memory_mb - max(each.memory_mb for each in first)) > _GROWTH_TARGET_MB:
        failures.append(f"The memory has grown by {grown_mb:.0f} MB.")
    if left := [*last.temporary, *last.shared_memory, *last.scratch, *["a process"] * last.processes]:
        failures.append(f"Left over: {', '.join(left)}.")
    return failures


@contextmanager
def _gauged_station() -> Iterator[tuple[Client, Gauge]]:
    with ExitStack() as stack:
        data_dir, temporary_dir = (Path(stack.enter_context(TemporaryDirectory(prefix="meshpilot-"))) for _ in range(2))
        torch_cache = str(data_dir / "cache" / "torch")  # Where an installed meshpilot has it.
        with patch.dict(os.environ, TMPDIR=str(temporary_dir), TORCHINDUCTOR_CACHE_DIR=torch_cache):
            station = stack.enter_context(served(data_dir))
        gauge = Gauge(station.process, data_dir, temporary_dir)
        try:
            yield Client(station, gauge.processes), gauge
        finally:
            for process in gauge.processes():
                with suppress(psutil.NoSuchProcess):
                    process.kill()


@contextmanager
def _watched(station: Served, is_reading: bool) -> Iterator[None]:
    """By a client that leaves with no goodbye."""
    watcher = Watcher(station.origin, station.token)

    def read() -> None:
        with suppress(OSError):
            for _ in watcher.items() if is_reading else ():
                pass

    (reader := threading.Thread(target=read, daemon=True)).start()
    with watcher.socket:
        yield
        with suppress(OSError):
            watcher.socket.shutdown(socket.SHUT_RDWR)
        reader.join()


def _wait_out(gauge: Gauge) -> None:
    deadline_s = time.monotonic() + _ORPHANS_S
    while gauge.processes() and time.monotonic() < deadline_s:
        time.sleep(0.2)


def _when_idle(gauge: Gauge, missions: int, before: Footprint) -> Footprint:
    deadline_s = time.monotonic() + _SETTLE_S
    while True:
        now = gauge.read(missions)
        if (now.threads <= before.threads and now.sockets <= before.sockets) or time.monotonic() > deadline_s:
            return now
        time.sleep(0.2)


def _by_fifths(footprints: Sequence[Footprint]) -> str:
    """The most of each."""
    rows = [table_head(" | ".join(["After missions", "Memory, MB", *COUNTED]))]
    for fifth in filter(len, np.array_split(np.arange(len(footprints)), 5)):
        most = np.max([(footprints[at].memory_mb, *footprints[at].counts) for at in fifth], axis=0)
        rows.append(table_row(f"{fifth[0] + 1} to {fifth[-1] + 1}", *(f"{each:.0f}" for each in most)))
    return "\n".join(rows)


if __name__ == "__main__":
    main()
