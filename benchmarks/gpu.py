"""The three GPU timings, and the default stereo's agreement with the CPU's. Run: python -m benchmarks.gpu [SCAN...]

The timings need only torch, NumPy, SciPy and OpenCV. Without a GPU they are taken on the CPU, and marked so.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from app.depth.stereo.gpu_sweep import TorchSweep, pole_and_wall
from app.depth.stereo.sweep import SweepStereo
from app.networks.cds.estimator import Estimator
from app.networks.cds.network import CdsMvsNet
from app.networks.device import try_gpu
from app.networks.device_faults import cause_of
from benchmarks.droid_update import one_update

_SIZE = (640, 512)
_CDS_DEPTHS = 192
_GPU_RUNS, _CPU_RUNS = (5, 30), (1, 1)  # To warm up, and to time.

Run = Callable[[], object]


def default_stereo(device: str) -> Run:
    """All of it, from the pictures to the filtered map."""
    return partial(TorchSweep(SweepStereo(), device).measure, *pole_and_wall(*_SIZE))


def cds(device: str) -> Run:
    """From the pictures to depth and confidence. Its time does not depend on the weights, so they are random."""
    reference, sources, depths = pole_and_wall(*_SIZE)
    views = (reference, *sources)
    return partial(
        Estimator(CdsMvsNet().eval(), device),
        np.array([view.image for view in views]),
        np.array([view.camera.matrix for view in views]),
        np.array([view.mission_from_camera.inverse().matrix for view in views]),
        np.linspace(1 / depths.near, 1 / depths.far, _CDS_DEPTHS, endpoint=False),
    )


_TIMINGS: tuple[tuple[str, Callable[[str], Run], int], ...] = (
    ("CDS-MVSNet, one 640x512 map from three views", cds, 25),
    ("Default stereo, the same", default_stereo, 10),
    ("DROID-SLAM, one update of 48 edges", one_update, 50),
)


def median_ms(run: Run, device: str) -> float:
    """By the wall clock on a GPU. On a CPU it is the time of all threads together, which other programs cannot sway."""
    on_gpu = device == "cuda"
    (warm_ups, runs), clock = (_GPU_RUNS, time.perf_counter) if on_gpu else (_CPU_RUNS, time.process_time)
    ends_s = [clock()]
    for _ in range(warm_ups + runs):
        run()
        if on_gpu:
            torch.cuda.synchronize()
        ends_s.append(clock())
    return 1000 * float(statistics.median(np.diff(ends_s)[warm_ups:]))


def print_timings(device: str) -> None:
    where = torch.cuda.get_device_name() if device == "cuda" else "CPU time, not a GPU's"
    print(f"| Torch {torch.__version__} | {where} | Target on a GPU |\n| --- | --- | --- |")
    for name, build, target_ms in _TIMINGS:
        taken_ms = median_ms(build(device), device)
        verdict = "not measured" if device == "cpu" else "met" if taken_ms <= target_ms else "missed"
        print(f"| {name} | {taken_ms:.1f} ms | {target_ms} ms: {verdict} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans", nargs="*", type=Path, help="result folders of scans, to compare on their keyframes")
    parser.add_argument("--only", choices=("timings", "agreement"))
    options = parser.parse_args()
    for scan_dir in options.scans:
        if not (scan_dir / "map").is_dir():
            parser.error(f"{scan_dir} has no map. Give the --out folder of a scan.")
    device = "cuda"
    try:
        try_gpu()
    except Exception as error:
        device = "cpu"
        print(f"No GPU: {cause_of(error)}.\n")
    if options.only != "agreement":
        print_timings(device)
        print()
    if options.only != "timings":
        try:
            from benchmarks.gpu_agreement import print_agreement
        except ModuleNotFoundError as error:
            sys.exit(f"The agreement needs {error.name}. Install meshpilot, or pass --only timings.")
        if not print_agreement(device, options.scans):
            sys.exit("Torch's results are beyond the tolerance.")


if __name__ == "__main__":
    main()
