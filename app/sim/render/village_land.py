"""Paints fields, roads and yards into the ground's map, where shadows then fall on them."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
import shapely

from app.geometry.arrays import Floats
from app.sim.render.paint import Canvas, mix, soften, tone
from app.sim.scenes.scene import Plot, Scene

_ROW_CONTRAST = 0.11


def land_size_m(scene: Scene) -> float:
    """The side of the square round the scene's centre that holds all its plots."""
    corners_m = shapely.get_coordinates([plot.outline_m for plot in scene.plots])
    return 2 * float(np.abs(corners_m - scene.centre_m).max(initial=0.0))


def paint_plots(plots: Iterable[Plot], canvas: Canvas, centre_m: Floats, colour: Floats, gravel: Floats) -> None:
    """In place, over the colour and the share of gravel. The grass's blotches show through."""
    blotches, corner_m = None, centre_m - np.array(canvas.size_m) / 2
    for plot in plots:
        blotches = np.sqrt(colour[..., 1] / colour[..., 1].mean()) if blotches is None else blotches
        if plot.outline_m.is_empty:
            continue
        ring_px = (shapely.get_coordinates(plot.outline_m.exterior) - corner_m) / canvas.texel_m - 0.5
        blur_px = plot.blur_m / canvas.texel_m
        left, top = np.maximum(ring_px.min(axis=0) - 3 * blur_px, 0).astype(int)
        right, bottom = (ring_px.max(axis=0) + 3 * blur_px + 2).astype(int)
        window = np.s_[top:bottom, left:right]
        mask = np.zeros(gravel[window].shape, np.uint8)
        cv2.fillPoly(mask, [np.round(16 * (ring_px - (left, top))).astype(np.int32)], 255, cv2.LINE_AA, shift=4)
        share = soften(mask, blur_px / 2)
        rows = canvas.x_m[:, left:right] * plot.rows_per_m[0] + canvas.y_m[top:bottom] * plot.rows_per_m[1]
        painted = tone(plot.colour, blotches[window] * (1 + _ROW_CONTRAST * np.sin(math.tau * rows)))
        colour[window] = mix(colour[window], painted, share)
        gravel[window] += (plot.gravel - gravel[window]) * share
