"""CDS-MVSNet's CPU time, tuned against its plain torch layers. Run: python -m benchmarks.cds_speed"""

import time

import click
import torch

from app.networks.cds.network import CdsMvsNet
from app.networks.cds.tuned import tuned
from benchmarks.running import table_head, table_row

_TARGET = 0.6
_VIEWS = 3
_CASES = ((320, 256, 96), (640, 512, 192))  # Width, height and depth count.


def _times_s(networks: list[CdsMvsNet], width: int, height: int, count: int, runs: int) -> list[float]:
    """Each network's best CPU time. They take turns."""
    pictures = torch.rand(1, _VIEWS, 3, height, width)
    intrinsics = torch.tensor([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]]).repeat(1, _VIEWS, 1, 1)
    poses = torch.eye(4).repeat(1, _VIEWS, 1, 1)
    poses[0, 1:, :3, 3] = torch.tensor([[0.3, 0.0, 0.02], [-0.3, 0.05, 0.0]])
    best_s = [float("inf")] * len(networks)
    for _ in range(runs):
        for row, network in enumerate(networks):
            start_s = time.process_time()
            network(pictures, intrinsics, poses, torch.tensor([3.0]), torch.tensor([3 / count]), count)
            best_s[row] = min(best_s[row], time.process_time() - start_s)
    return best_s


@click.command()
@click.option("--runs", default=3, show_default=True, type=click.IntRange(1))
def main(runs: int) -> None:
    """One thread, three views, half mode. Weights and pictures are random, as the time depends on neither."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    plain = CdsMvsNet().eval()
    networks, ratios = [plain, tuned(plain)], []
    print(table_head("Picture | Plain layers | Tuned | Ratio"))
    for width, height, count in _CASES:
        with torch.inference_mode():
            plain_s, tuned_s = _times_s(networks, width, height, count, runs)
        ratios.append(tuned_s / plain_s)
        print(table_row(f"{width}x{height}", f"{plain_s:.2f} s", f"{tuned_s:.2f} s", f"{ratios[-1]:.2f}"))
    if max(ratios) > _TARGET:
        raise click.ClickException(f"The tuned network takes over {_TARGET} of the plain layers' time.")


if __name__ == "__main__":
    main()
