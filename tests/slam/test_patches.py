import cv2
import numpy as np

from app.slam.pictures import Picture
from app.slam.tracking.patches import cut_patches, find_patches
from app.slam.tracking.tracks import new_corners


def texture(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(240, 320)), (0, 0), 2.0)
    return np.clip(128 + 300 * noise, 0, 255).astype(np.uint8)


def test_patches_are_found_to_a_tenth_of_a_pixel_in_a_warped_and_dimmer_picture():
    first, warp = texture(0), np.array([[1.08, 0.06, -15.3], [-0.04, 0.95, 11.6]])
    later = (0.6 * cv2.warpAffine(first, warp, (320, 240), flags=cv2.INTER_CUBIC) + 20).astype(np.uint8)
    corners = new_corners(Picture(cv2.cvtColor(first, cv2.COLOR_GRAY2RGB)), np.empty((0, 2)))
    corners = corners[np.all((corners > 50) & (corners < (270, 190)), axis=1)]
    true_px = corners @ warp[:, :2].T + warp[:, 2]
    upright = np.tile(np.eye(2), (len(corners), 1, 1))
    pixels, _, scores = find_patches(later, cut_patches(first, corners), true_px + 2.5, upright, reach_px=4)
    assert np.percentile(np.linalg.norm(pixels - true_px, axis=1), 80) < 0.1
    assert np.median(scores) > 0.98


def test_a_patch_scores_poorly_on_another_surface_and_off_the_picture():
    corners = np.array([[100, 100], [200, 120], [60, 60]])
    guesses = np.array([[100.0, 100.0], [200.0, 120.0], [2.0, 500.0]])
    _, _, scores = find_patches(texture(1), cut_patches(texture(0), corners), guesses, np.tile(np.eye(2), (3, 1, 1)))
    assert scores.max() < 0.8
    assert scores[2] == -1
