"""The materials of rooms and corridors. A part's tint colours the pale ones."""

import cv2
import numpy as np
from numpy.random import Generator

from app.geometry.arrays import Floats
from app.sim.render.paint import Canvas, Texture, mix, opaque, soften, step, tone

_LETTERS = list("ABCDEFGHIKLMNOPRSTUWaaabcdeeefghiiklmnnooprssttuwy0123456789       ")


def paint(rng: Generator) -> Texture:
    """Emulsion on plaster: faint roller marks and patches, and scuffs as high as hands and trolleys reach."""
    canvas = Canvas(rng, 10.24, 3.6, 0.01)
    brightness = 1 + 0.009 * canvas.noise(0.025, 0.2) + 0.012 * canvas.noise(0.2, 2.0, (1, 3))
    brightness += 0.025 * step(canvas.noise(0.25, 1.5), 1.5, 1.7)
    scuffs = canvas.spots(420, (0.01, 0.07), 0.3) * step(canvas.y_m, 1.7, 0.3)
    brightness *= 1 - 0.22 * scuffs - 0.3 * canvas.spots(70, (0.006, 0.014))
    return canvas.finish(tone((0.85, 0.85, 0.85), brightness))


def floor_tiles(rng: Generator) -> Texture:
    canvas = Canvas(rng, 4.8, 4.8, 0.0075)
    tile, joint_m = _squares(canvas, rng.choice([0.3, 0.4, 0.6]))
    brightness = 1 + 0.05 * tile + rng.uniform(0.03, 0.07) * canvas.noise(0.02, 0.25) + 0.03 * canvas.noise(0.2, 2.0)
    return canvas.finish(tone((0.62, 0.6, 0.56), brightness * (0.55 + 0.45 * step(joint_m, 0.0, 0.012))))


def concrete(rng: Generator) -> Texture:
    canvas = Canvas(rng, 6.0, 6.0, 0.01)
    _, joint_m = _squares(canvas, 3.0)
    brightness = 1 + 0.06 * canvas.noise(0.025, 1.5) - 0.12 * step(canvas.noise(0.08, 1.2), 1.0, 1.6)
    brightness *= (1 - 0.35 * canvas.spots(500, (0.006, 0.03))) * (0.6 + 0.4 * step(joint_m, 0.0, 0.015))
    return canvas.finish(tone((0.58, 0.57, 0.55), brightness))


def ceiling_tiles(rng: Generator) -> Texture:
    canvas = Canvas(rng, 4.8, 4.8, 0.015)
    tile, joint_m = _squares(canvas, 0.6)
    brightness = 1 + 0.015 * tile + 0.015 * canvas.noise(0.03, 0.1)
    return canvas.finish(tone((0.85, 0.85, 0.83), brightness * (0.75 + 0.25 * step(joint_m, 0.0, 0.025))))


def veneer(rng: Generator) -> Texture:
    canvas = Canvas(rng, 2.56, 2.56, 0.008)
    return canvas.finish(tone((0.8, 0.78, 0.74), 1 + 0.045 * canvas.noise(0.015, 0.3, (1, 12))))


def notices(rng: Generator) -> Texture:
    """Sheets of print and pictures, pinned over each other. Each notice shows another part of it."""
    canvas = Canvas(rng, 7.68, 2.56, 0.005)
    picture = canvas.blank(3) + np.array([150, 120, 85], np.uint8)
    for x, y in rng.integers(-40, canvas.shape[::-1], (260, 2)).tolist():
        paper = rng.integers(0, 256, 3) * 0.35 + 160 if rng.random() < 0.45 else np.full(3, 235.0)
        sheet = np.full((rng.integers(60, 150), rng.integers(45, 110), 3), paper, np.uint8)
        for row in range(14, len(sheet) - 4, 11):
            cv2.putText(sheet, "".join(rng.choice(_LETTERS, 18)), (4, row), 0, 0.3, (40, 40, 50), 1, cv2.LINE_AA)
        if rng.random() < 0.6:
            photo = cv2.resize(rng.integers(20, 220, (3, 4, 3), np.uint8), (sheet.shape[1] - 12, len(sheet) // 2))
            sheet[6 : 6 + len(photo), 6:-6] = photo
        under = picture[max(y, 0) : y + sheet.shape[0], max(x, 0) : x + sheet.shape[1]]
        under[:] = sheet[: under.shape[0], : under.shape[1]]
    return Texture(opaque(picture[::-1]), canvas.size_m)


def asphalt(rng: Generator) -> Texture:
    canvas = Canvas(rng, 6.4, 6.4, 0.0125)
    cracks = soften((np.abs(canvas.noise(0.5, 4.0)) < 0.012).astype(np.uint8) * 255, 0.8)
    colour = mix((0.34, 0.34, 0.35), (0.43, 0.42, 0.41), step(canvas.noise(0.1, 3.0), 0.0, 1.2))
    return canvas.finish(tone(colour, 1 + 0.09 * canvas.noise(0.025, 0.1) - 0.4 * cracks))


def _squares(canvas: Canvas, side_m: float) -> tuple[Floats, Floats]:
    """A grid: a tone for each square (unit variance), and the distance to the nearest joint."""
    (column, x_m), (row, y_m) = np.divmod(canvas.x_m, side_m), np.divmod(canvas.y_m, side_m)
    tones = canvas.rng.normal(size=(int(row.max()) + 1, int(column.max()) + 1)).astype(np.float32)
    joint_m = np.minimum(np.minimum(x_m, side_m - x_m), np.minimum(y_m, side_m - y_m))
    return tones[row.astype(int), column.astype(int)], joint_m


PAINTERS = paint, floor_tiles, concrete, ceiling_tiles, veneer, notices, asphalt
