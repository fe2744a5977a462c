"""The ground and the sky."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from app.geometry.arrays import Floats
from app.sim.render.materials import CUT_OUT
from app.sim.render.paint import Canvas, Texture, mix, soften, step, to_bytes, tone
from app.sim.render.village_land import land_size_m, paint_plots
from app.sim.scenes.scene import Scene

HAZE = (0.8, 0.85, 0.9)
SKY_TOP_RAD = math.radians(40)
_GROUND_MAP_PX, _HIDDEN_MAP_PX = 1280, 256  # Indoors, only a top view shows it.
_GROUND_MAP_MARGIN_M = 25.0
_GRASS, _STRAW, _GRAVEL = (0.35, 0.43, 0.23), (0.52, 0.51, 0.33), (0.56, 0.52, 0.45)
_SHADE = (0.5, 0.54, 0.64)


def ground_map(scene: Scene, rng: Generator) -> Texture:
    """The lawn's colours and shadows, once over the whole site and centred on the target. Alpha is the gravel."""
    size_m = max(2 * _GROUND_MAP_MARGIN_M + scene.outline_m.length / 3, land_size_m(scene))
    canvas = Canvas(rng, size_m, size_m, size_m / (_GROUND_MAP_PX if scene.ceiling_m is None else _HIDDEN_MAP_PX))
    tufts = canvas.noise(0.08, 0.7)
    gravel = step(canvas.noise(1.5, 12.0) + 0.18 * tufts, 0.75, 1.15) * (not scene.grass_m)
    grass = mix(_GRASS, _STRAW, step(canvas.noise(0.3, 6.0) + 0.35 * tufts, -1.0, 2.6))
    colour = tone(mix(grass, _GRAVEL, gravel), 1 + (0.065 - 0.03 * gravel) * canvas.noise(0.08, 1.5))
    paint_plots(scene.plots, canvas, scene.centre_m, colour, gravel)
    sun = _shadow(scene, canvas, scene.towards_sun, blur_m=0.04)
    sky = _shadow(scene, canvas, np.array([0.0, 0.0, 1.0]), blur_m=0.25)
    colour *= tone(mix((1, 1, 1), _SHADE, sun), 1 - 0.3 * sky)
    inside = step(
        np.maximum(abs(canvas.x_m - size_m / 2), abs(canvas.y_m - size_m / 2)), size_m / 2 - 1, size_m / 2 - 4
    )
    return canvas.finish(mix(colour.mean(axis=(0, 1)), colour, inside), gravel * inside)


def ground_detail(rng: Generator) -> Texture:
    """Brightness and warmth about 0.5: of grass in red and green, of gravel in blue and alpha."""
    canvas = Canvas(rng, 5.12, 5.12, 0.005)
    blades, pebbles, warmth = canvas.blank() + 90, canvas.blank() + 100, canvas.blank() + 128
    size_px = canvas.shape[0]
    for level in range(70, 215, 12):
        roots = rng.integers(0, size_px, (9000, 1, 2))
        strokes = np.concatenate([roots, roots + rng.integers(-7, 8, roots.shape)], axis=1).astype(np.int32)
        cv2.polylines(blades, list(strokes), False, level)
    for x, y, size, level, hue in rng.random((22000, 5)).tolist():
        centre, radius = (int(x * size_px), int(y * size_px)), 1 + int(4.5 * size**5)
        cv2.circle(pebbles, (centre[0] + 1, centre[1] + 1), radius + 1, 70, -1)
        cv2.circle(pebbles, centre, radius, 100 + 110 * level, -1)
        cv2.circle(warmth, centre, radius, 90 + 90 * hue, -1)
    weeds = canvas.spots(420, (0.005, 0.018))
    grass = soften(blades, 0.5) * (1 + 0.11 * canvas.noise(0.025, 0.2)) + 0.3 * weeds
    gravel = soften(pebbles, 0.5) * (1 + 0.07 * canvas.noise(0.01, 0.2))
    channels = [grass, 0.5 + 0.08 * canvas.noise(0.015, 0.2) + 0.3 * weeds, gravel, soften(warmth, 0.5)]
    return Texture(to_bytes(np.dstack([0.5 * channel / channel.mean() for channel in channels])), canvas.size_m)


def sky(rng: Generator) -> Texture:
    """A band round the horizon, measured in radians."""
    canvas = Canvas(rng, math.tau, SKY_TOP_RAD, math.tau / 2304)
    rise = np.broadcast_to(canvas.y_m / SKY_TOP_RAD, canvas.shape)
    billows = canvas.noise(0.015, 0.6, (2.5, 1)) + 1.2 * canvas.noise(0.12, 0.5, (2.5, 1))
    clouds = step(billows + rng.uniform(-0.7, 0.5), -0.2, 2.2) * step(rise, 0.02, 0.2) * step(rise, 1.0, 0.8)
    clear = mix(HAZE, (0.42, 0.6, 0.88), step(np.sqrt(rise), 0.1, 0.9))
    lit = np.clip(0.94 + 0.03 * (billows - np.roll(billows, -8, axis=0)), 0.8, 1.0)
    return canvas.finish(mix(clear, tone((1.0, 1.0, 1.02), lit), clouds))


def _shadow(scene: Scene, canvas: Canvas, towards_light: Floats, blur_m: float) -> Floats:
    """How much of a light the scene keeps off the ground. Foliage lets some through."""
    solid, leafy = canvas.blank(), canvas.blank()
    away_per_m = towards_light[:2] / (towards_light[2] - scene.ground_m(towards_light))
    corner_m = scene.centre_m - np.array(canvas.size_m) / 2
    for part in scene.target + scene.clutter:
        heights_m = part.corners_m[..., 2] - scene.ground_m(part.corners_m)
        fallen_m = part.corners_m[..., :2] - heights_m[..., None] * away_per_m
        for triangle in np.round(16 * ((fallen_m - corner_m) / canvas.texel_m - 0.5)).astype(np.int32):
            cv2.fillConvexPoly(leafy if part.material in CUT_OUT else solid, triangle, 255, shift=4)
    dappled = step(soften(leafy, 0.25 / canvas.texel_m) + 0.16 * canvas.noise(0.15, 0.6), 0.55, 0.95)
    return np.maximum(soften(solid, blur_m / canvas.texel_m), dappled)
