"""Two delays in a live flight, with the station and Chromium as a user has them: `python -m benchmarks.latency`."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
from playwright.sync_api import Page, sync_playwright

from app.drones.urls import parse_tello_url
from app.formats.record.flight_record import LOG_FILE, read_record
from app.messages import CommandLogged
from app.sim.scenes.catalogue import build_scene
from app.station.simulation.simulator import running_simulator
from benchmarks.regions import drawn_region_m, region_geojson
from benchmarks.relay import Relay
from benchmarks.running import table_head, table_row
from benchmarks.served import served
from benchmarks.study import Crash, Study, study_options
from benchmarks.watchers import watching

_LAND_TARGET_S, _MESH_TARGET_S = 0.1, 2.0
_HALTS = (b"land", b"stop", b"rc 0 0 0 0")
_PATIENCE_MS = 240_000
_BUSY_S = 2.0
# Notes when Land is pressed, when chunks reach the page, and when each drawing starts and ends.
_WATCH = """async () => {
  const now = () => Date.now() / 1000;
  const seen = (window.seen = { chunks: [], drawings: [], pressed: null });
  const { app } = await import("/static/js/app.js");
  const after = (owner, name, note) => {
    const original = owner[name];
    owner[name] = function (...given) {
      const result = original.apply(this, given);
      note(...given);
      return result;
    };
  };
  let begun;
  const noteChunk = ({ key, received_s }) => seen.chunks.push([key, received_s, now()]);
  app.on("items", (items) => items.filter(({ type }) => type === "chunk").forEach(noteChunk));
  after(WebGL2RenderingContext.prototype, "fenceSync", () => (begun = now()));
  after(WebGL2RenderingContext.prototype, "deleteSync", () => seen.drawings.push([begun, now()]));
  const note = (event) => (seen.pressed = now() - (performance.now() - event.timeStamp) / 1000);
  document.getElementById("land").addEventListener("click", note, true);
}"""


@dataclass(frozen=True)
class Delays:
    halt_s: float  # From the press to the first datagram that stops the drone.
    land_s: float  # To `land` itself.
    in_page_s: list[float]  # For each piece of mesh, from its newest picture's arrival.
    drawn_s: list[float]


def measure(scene: str, seed: int, scan_s: float, watchers: int) -> Delays:
    with ExitStack() as stack:
        data_dir = Path(stack.enter_context(TemporaryDirectory(prefix="meshpilot-")))
        drone = parse_tello_url(stack.enter_context(running_simulator(scene, seed)))
        relay = stack.enter_context(closing(Relay(drone.port)))
        drone = replace(drone, port=relay.port)
        station = stack.enter_context(served(data_dir))
        stack.enter_context(watching(station.origin, station.token, watchers))
        page = stack.enter_context(_page(station.link))
        page.evaluate(_WATCH)
        mission: dict[str, Any] = {
            "drone": f"tello://{drone.host}:{drone.port}?state_port={drone.state_port}&video_port={drone.video_port}",
            "region": region_geojson(drawn_region_m(build_scene(scene, seed))),
            "checklist_confirmed": True,
        }
        if not (answer := station.api.post(f"{station.v1}/missions", json=mission)).ok:
            raise click.ClickException(f"The station refused the scan: {answer.text}")
        page.wait_for_function("() => seen.chunks.length", polling=500)
        page.wait_for_timeout(1000 * scan_s)
        chunks = page.evaluate("seen.chunks")
        page.wait_for_function(f"() => seen.drawings.at(-1)?.[0] >= {chunks[-1][2]}", polling=500)
        drawings = page.evaluate("seen.drawings")
        with _busy_cores():
            page.wait_for_timeout(1000 * _BUSY_S)
            page.locator("#land").click(timeout=10_000)
            page.wait_for_timeout(1000 * _BUSY_S)
        pressed_s = page.evaluate("seen.pressed")
        in_page_s, drawn_s = mesh_delays_s(chunks, drawings, _flight_epoch_s(data_dir, relay))
        halt_s, land_s = (relay.first_s(commands, pressed_s) - pressed_s for commands in (_HALTS, [b"land"]))
        return Delays(halt_s, land_s, in_page_s, drawn_s)


def mesh_delays_s(
    chunks: Sequence[tuple[str, float | None, float]], drawings: Sequence[tuple[float, float]], epoch_s: float
) -> tuple[list[float], list[float]]:
    """A piece that is sent again with no newer picture in it counts once."""
    firsts = {(key, received_s): at_s for key, received_s, at_s in reversed(chunks) if received_s is not None}
    in_page_s, drawn_s = [], []
    for (_, received_s), at_s in firsts.items():
        in_page_s.append(at_s - epoch_s - received_s)
        if ended_s := next((end_s for begun_s, end_s in drawings if begun_s >= at_s), None):
            drawn_s.append(ended_s - epoch_s - received_s)
    return in_page_s, drawn_s


def _flight_epoch_s(data_dir: Path, relay: Relay) -> float:
    """When the flight's clock read 0, on the wall clock."""
    logged = (each for each in read_record(next(data_dir.rglob(LOG_FILE)).parent) if isinstance(each, CommandLogged))
    return relay.first_s([b"takeoff"], 0.0) - next(each.stamp_s for each in logged if each.text == "takeoff")


@contextmanager
def _page(link: str) -> Iterator[Page]:
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])) as browser,
    ):
        page = browser.new_page(viewport={"width": 1366, "height": 740})
        page.set_default_timeout(_PATIENCE_MS)
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), lambda route: route.abort())
        page.goto(link)
        yield page


@contextmanager
def _busy_cores() -> Iterator[None]:
    """One spinning process for each core that we may use, on top of the flight's own work."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 2
    spin = f"import time\nwhile time.time() < {time.time() + 60}: pass"
    with ExitStack() as stack:
        for _ in range(cores):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", spin])).kill)
        yield


@click.command()
@click.option("--scene", default="shed", show_default=True)
@click.option("--seed", "seeds", type=click.IntRange(min=0), multiple=True, default=(1, 2, 3), show_default=True)
@click.option("--seconds", type=click.FloatRange(1, 100), default=60.0, show_default=True, help="Of mesh, until Land.")
@click.option("--watchers", type=click.IntRange(0, 200), default=0, help="Beside the page. One of them stalls.")
@study_options("latency")
def main(study: Study, scene: str, seeds: Sequence[int], seconds: float, watchers: int) -> None:
    """Flies once for each seed, prints a Markdown table, and fails if a delay misses its target."""
    trials = {
        f"{scene} {seed} {seconds:g} {watchers}": partial(measure, scene, seed, seconds, watchers) for seed in seeds
    }
    results = study.run(Delays, trials)
    flown = [each for each in results.values() if isinstance(each, Delays)]
    rows = {
        "Land pressed, to the first command that stops the drone": ([each.halt_s for each in flown], _LAND_TARGET_S),
        "Land pressed, to `land`": ([each.land_s for each in flown], _LAND_TARGET_S),
        "Frame received, to mesh in the page": ([s for each in flown for s in each.in_page_s], _MESH_TARGET_S),
        "Frame received, to mesh drawn": ([s for each in flown for s in each.drawn_s], _MESH_TARGET_S),
    }
    failures = [f"{key}: {each.cause}" for key, each in results.items() if isinstance(each, Crash)]
    click.echo(table_head("Delay | Samples | Median, ms | 95th percentile, ms | Most, ms | Target, ms"))
    for name, (delays_s, target_s) in rows.items():
        if delays_s:
            figures_s = *np.percentile(delays_s, [50, 95, 100]), target_s
            click.echo(table_row(name, str(len(delays_s)), *(f"{1000 * each_s:.0f}" for each_s in figures_s)))
            failures += [f"{name}: over the target."] * bool(figures_s[1] > target_s)
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
