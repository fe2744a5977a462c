"""The size of a pixel in a photo that does not say it, judged from how large its roofs look to the network."""

import math
from collections.abc import Callable

import numpy as np

from app.formats.aerial.photo import Aerial
from app.geometry.arrays import Image
from app.geometry.buildings import COARSEST_M, FINEST_M
from app.perception.building_tiles import read_tile, tile_windows

Judge = Callable[[Image], tuple[float, float]]  # The log of how much too large roofs look, and their share of it.
_FIRST_GUESSES_M = (0.15, 0.04)
_LEAST_SPAN_M = 25.0  # In less than this there is nothing to judge by.
_PROBE_PX, _MOST_PROBES, _ROUNDS = 448, 5, 4
_LEAST_ROOFS, _SETTLED = 0.002, 0.1


def judged_metres_per_pixel(aerial: Aerial, judge: Judge, network_metres_per_pixel: float) -> float:
    """Looks at the picture as if a guess were true, and corrects the guess until roofs look their usual size."""

    def judged(guess_m: float) -> tuple[float, float]:
        zoom = np.full(2, guess_m / network_metres_per_pixel)
        windows = tile_windows(aerial.size_px, _PROBE_PX / zoom, 0)
        chosen = np.random.default_rng(0).permutation(len(windows))[:_MOST_PROBES]
        errors, roofs = np.transpose([judge(read_tile(aerial, windows[index], zoom)) for index in chosen])
        return float(np.average(errors, weights=roofs + 1e-9)), float(roofs.mean())

    def possible(guess_m: float) -> float:
        return min(max(guess_m, FINEST_M, _LEAST_SPAN_M / max(aerial.size_px)), COARSEST_M)

    starts = [(guess_m, *judged(guess_m)) for guess_m in map(possible, _FIRST_GUESSES_M)]
    # Shrunk too far, a whole hamlet passes for one roof. So the guess that shrinks more needs more evidence.
    guess_m, error, roofs = max(starts, key=lambda start: start[0] * math.exp(-abs(start[1])) * start[2])
    if roofs < _LEAST_ROOFS:
        return starts[0][0]
    for _ in range(_ROUNDS):
        if abs(error) < _SETTLED:
            break
        guess_m = possible(guess_m * math.exp(-error))
        error, _ = judged(guess_m)
    return possible(guess_m * math.exp(-error))
