"""Simulated villages from above, as chips."""

from functools import partial
from pathlib import Path

import numpy as np

from app.networks.building_designs import Design
from app.sim.scenes.village import random_village
from app.sim.scenes.village_views import random_viewpoints, views_from_above
from app.training.buildings.chips import DETAIL, chip
from app.training.render_cache import cached_records

_VIEWS_A_SCENE = 20


def cached_renders(folder: Path, scenes: int, design: Design) -> list[np.ndarray]:
    side_px, scale = min(design.crop_px * 5 // 2, 1280), design.metres_per_pixel / DETAIL
    drawings = {
        folder / f"v1-buildings-{design.shrink}-{seed}.npy": partial(_village, seed, side_px, scale)
        for seed in range(scenes)
    }
    return [view for views in cached_records(drawings) for view in views]


def _village(seed: int, side_px: int, metres_per_pixel: float) -> np.ndarray:
    scene, rng = random_village(seed), np.random.default_rng(seed)
    viewpoints = random_viewpoints(scene, rng, _VIEWS_A_SCENE, side_px, (metres_per_pixel, metres_per_pixel))
    return np.stack([chip(*view) for view in views_from_above(scene, viewpoints, side_px)])
