"""Sparse depth drawn from true depth: evenly, as benchmarks do, or as a tracker measures it."""

import cv2
import numpy as np
from numpy.random import Generator

from app.geometry.arrays import Floats, Image
from app.networks.mono.ensemble import Points
from app.training.mvs.scenes import log_uniform


def even_points(depth_m: Floats, count: int, rng: Generator) -> Points:
    rows, columns = np.nonzero(depth_m)
    chosen = rng.choice(len(rows), min(count, len(rows)), replace=False)
    return np.column_stack([columns[chosen], rows[chosen]]).astype(float), depth_m[rows[chosen], columns[chosen]]


def tracker_points(image: Image, depth_m: Floats, rng: Generator) -> Points:
    """On corners only, and none round the point that the camera flies at. Noisy, and a few are quite wrong."""
    height, width = depth_m.shape
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    most, apart_px = round(log_uniform(rng, 60, 600)), rng.uniform(0.01, 0.035) * width
    corners = cv2.goodFeaturesToTrack(grey, most, log_uniform(rng, 0.002, 0.05), apart_px)
    pixels: Floats = np.empty((0, 2)) if corners is None else np.asarray(corners, np.float32).reshape(-1, 2)

    kept = rng.random(len(pixels)) < rng.uniform(0.6, 1)
    if rng.random() < 0.8:
        ahead_px = rng.normal((0.5, 0.35), (0.1, 0.08)) * (width, height)
        kept &= np.linalg.norm(pixels - ahead_px, axis=1) > rng.uniform(0.08, 0.3) * width
    if rng.random() < 0.25:  # The side that a turn has just brought into view.
        kept &= np.abs(pixels[:, 0] / width - rng.integers(2)) > rng.uniform(0.1, 0.4)

    columns, rows = pixels.astype(int).T
    # A corner on an outline moves with the nearer thing.
    depths_m = np.asarray(cv2.erode(depth_m, np.ones((3, 3))), depth_m.dtype)[rows, columns]
    kept &= (depths_m > 0) & (depths_m < log_uniform(rng, 10, 50))
    return pixels[kept], mismeasured(depths_m[kept], log_uniform(rng, 0.005, 0.05), rng.uniform(0, 0.05), rng)


def mismeasured(depths_m: Floats, noise: float, outlier_share: float, rng: Generator) -> Floats:
    return depths_m * np.exp(rng.normal(0, np.where(rng.random(len(depths_m)) < outlier_share, 0.5, noise)))
