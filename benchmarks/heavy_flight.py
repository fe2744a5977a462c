"""Stands in for `meshpilot scan`: sends mesh without end, and notes when each order arrives without obeying it."""

import itertools
import time
from pathlib import Path

import click
import numpy as np

from app.messages import FlightStatus, MeshChunk, Phase, Preview
from app.runtime.operator.flight_link import FlightServer

ORDER_MARK = "order at "
_TICK_S = 0.1
_KEYS = 100
_VERTICES = 1300  # With twice as many triangles, a chunk has 50 kB.
_CHUNK_BYTES = 39 * _VERTICES
_PREVIEW_BYTES = 30_000


@click.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.option("--mesh-mb-per-s", type=float, required=True)
@click.option("--out", type=Path, required=True)
def main(mesh_mb_per_s: float, out: Path) -> None:
    server = FlightServer(out, lambda _order: print(f"{ORDER_MARK}{time.time()}", flush=True))
    random, begun_s, sent = np.random.default_rng(0), time.monotonic(), 0
    for tick in itertools.count():
        now_s = time.monotonic() - begun_s
        position_m = (4 * np.cos(now_s / 10), 4 * np.sin(now_s / 10), 2.0)
        server.publish(FlightStatus(now_s, Phase.SCANNING, "", now_s, 0.5, 80.0, 0.1, 0.1, 0.1, position_m, 0.0))
        server.publish(Preview(now_s, random.bytes(_PREVIEW_BYTES)))
        while sent * _CHUNK_BYTES < 1e6 * mesh_mb_per_s * now_s:
            vertices_m = random.random((_VERTICES, 3), dtype="f4")
            colours = random.integers(256, size=(_VERTICES, 3), dtype="u1")
            triangles = random.integers(_VERTICES, size=(2 * _VERTICES, 3), dtype="u4")
            server.publish(MeshChunk(str(sent % _KEYS), vertices_m, colours, triangles, now_s))
            sent += 1
        time.sleep(max(0.0, begun_s + (tick + 1) * _TICK_S - time.monotonic()))


if __name__ == "__main__":
    main()
