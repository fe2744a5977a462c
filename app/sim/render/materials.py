"""The built-in materials, painted afresh for each seed. A target's walls are one picture, so nothing repeats."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from app.geometry.arrays import Floats
from app.sim.render import indoors
from app.sim.render.paint import Canvas, Texture, mix, soften, step, tone

_STAINS = ((0.56, 0.38, 0.22), (0.62, 0.47, 0.3), (0.47, 0.32, 0.22))
_DOOR_PAINTS = ((0.22, 0.38, 0.3), (0.25, 0.36, 0.5), (0.5, 0.2, 0.16))
_DRIFTWOOD = (0.55, 0.52, 0.47)
_MOSS = (0.27, 0.32, 0.16)
_RUST = (0.42, 0.25, 0.14)


def planks(rng: Generator) -> Texture:
    canvas, board_m = Canvas(rng, 10.0, 2.4, 0.005), 0.15
    colour, brightness = _boards(canvas, board_m, _STAINS[rng.integers(len(_STAINS))])
    brightness *= 1 - 0.4 * step(canvas.y_m % board_m, board_m - 0.03, board_m)  # Each board shades the one below.
    nails = canvas.blank()
    for stud_m in np.arange(0.1, 10, 0.56):
        for row_m in np.arange(0.035, 2.4, board_m):
            cv2.circle(nails, canvas.px(*rng.normal((stud_m, row_m), 0.007)), 1, 255, -1)
    brightness *= 1 - 0.6 * soften(nails, 0.7)
    return canvas.finish(tone(_damp_foot(canvas, colour, _MOSS), brightness))


def plaster(rng: Generator) -> Texture:
    canvas = Canvas(rng, 10.0, 2.4, 0.02)
    return canvas.finish(tone((0.8, 0.77, 0.7), 1 + 0.004 * canvas.noise(0.3, 2.0)))


def door(rng: Generator) -> Texture:
    canvas = Canvas(rng, 2.4, 1.2, 0.005)
    colour, brightness = _boards(canvas, 0.12, _DOOR_PAINTS[rng.integers(len(_DOOR_PAINTS))])
    upright = canvas.finish(tone(colour, brightness)).pixels.transpose(1, 0, 2)
    return Texture(np.ascontiguousarray(upright), canvas.size_m[::-1])


def timber(rng: Generator) -> Texture:
    canvas = Canvas(rng, 3.0, 1.2, 0.005)
    grain = 0.07 * canvas.noise(0.01, 0.08, (14, 1)) + 0.08 * canvas.noise(0.04, 0.8)
    return canvas.finish(tone((0.5, 0.43, 0.34), 1 + grain - 0.4 * canvas.spots(40, (0.006, 0.02))))


def felt(rng: Generator) -> Texture:
    canvas = Canvas(rng, 3.2, 2.6, 0.005)
    shingle, joint_m = canvas.courses(0.1625, (0.3, 0.34))
    brightness = 1 + 0.07 * shingle + 0.09 * canvas.noise(0.008, 0.04) + 0.07 * canvas.noise(0.05, 1.0, (1, 3))
    lichen = step(canvas.noise(0.015, 0.5), 1.2, 2.2)
    colour = mix((0.33, 0.35, 0.35), (0.55, 0.56, 0.38), 0.8 * lichen)
    return canvas.finish(tone(colour, brightness * (0.5 + 0.5 * step(joint_m, 0.0, 0.01))))


def panels(rng: Generator) -> Texture:
    """A trailer's painted sides, with seams, rivets, a stripe, lettering and road dirt."""
    canvas = Canvas(rng, 8.2, 2.0, 0.005)
    marks, sign = canvas.blank(), canvas.blank()
    for seam_m in (0.65, 1.3, 1.95, 3.35, 4.75, 5.4, 6.05, 7.45):
        cv2.line(marks, canvas.px(seam_m, 0), canvas.px(seam_m, 2), 200, 2)
        for rivet_m in np.arange(0.55, 1.95, 0.11):
            cv2.circle(marks, canvas.px(seam_m + 0.03, rivet_m), 2, 170, -1)
    for x_m, words in ((0.35, "HILL FARM"), (4.45, "EGGS & HONEY"), (6.95, "No. 47")):
        cv2.putText(sign, words, canvas.px(x_m, 0.55), cv2.FONT_HERSHEY_DUPLEX, 1.7, 255, 4, cv2.LINE_AA)
    cv2.rectangle(sign, canvas.px(0, 0.85), canvas.px(8.2, 0.95), 255, -1)
    worn = step(canvas.noise(0.01, 0.15), 2.0, 1.4)
    colour = mix((0.8, 0.8, 0.76), _DOOR_PAINTS[rng.integers(len(_DOOR_PAINTS))], soften(sign[::-1], 0.6) * worn)
    mottle = canvas.noise(0.012, 0.6)
    streaks = step(canvas.noise(0.015, 0.3, (1, 9)) + 0.4 * mottle + canvas.y_m - 1.5, -0.6, 2.6)
    colour = mix(colour, (0.42, 0.42, 0.34), 0.6 * streaks)
    colour = mix(colour, (0.45, 0.38, 0.28), 0.75 * step(canvas.y_m + 0.16 * mottle, 1.05, 0.35))
    colour = mix(colour, _RUST, 0.8 * canvas.spots(600, (0.003, 0.014), 1.4))
    return canvas.finish(tone(colour, (1 + 0.03 * canvas.noise(0.02, 0.5)) * (1 - 0.6 * soften(marks, 0.7))))


def masonry(rng: Generator) -> Texture:
    return _coursed_stone(Canvas(rng, 9.12, 2.56, 0.005))


def tall_masonry(rng: Generator) -> Texture:
    return _coursed_stone(Canvas(rng, 8.0, 4.5, 0.005))


def _coursed_stone(canvas: Canvas) -> Texture:
    block, joint_m = canvas.courses(0.16, (0.18, 0.5))
    rough = canvas.noise(0.01, 0.2)
    stone = mix((0.7, 0.63, 0.5), (0.58, 0.56, 0.53), step(np.sin(9 * block), -1, 1))
    face = step(joint_m + 0.003 * rough, 0.005, 0.014)
    colour = mix((0.43, 0.4, 0.34), tone(stone, 1 + 0.09 * block), face)
    relief = 0.35 * (face - np.roll(face, -2, axis=0))
    colour = mix(colour, (0.78, 0.75, 0.67), 0.85 * step(canvas.noise(0.03, 2.0), 1.0, 1.15))  # Old lime render.
    brightness = 1 + 0.06 * rough + 0.06 * canvas.noise(0.04, 0.8, (1, 5)) + relief
    picture = tone(_damp_foot(canvas, colour, _MOSS), brightness)
    wander_px = canvas.noise(0.35, 1.2) * 1.1
    columns, rows = np.meshgrid(*(np.arange(size, dtype=np.float32) for size in canvas.shape[::-1]))
    uneven = cv2.remap(picture, columns, rows + wander_px, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return canvas.finish(np.asarray(uneven, np.float32))


def stone(rng: Generator) -> Texture:
    canvas = Canvas(rng, 4.8, 1.2, 0.006)
    colour = mix((0.62, 0.6, 0.55), (0.6, 0.57, 0.33), step(canvas.noise(0.015, 0.3), 1.0, 2.0))
    return canvas.finish(tone(colour, 1 + 0.11 * canvas.noise(0.012, 0.6)))


def metal(rng: Generator) -> Texture:
    """Weathered white paint, which a part's tint colours."""
    canvas = Canvas(rng, 3.0, 3.0, 0.006)
    colour = mix((0.88, 0.88, 0.87), _RUST, 0.7 * step(canvas.noise(0.012, 0.3), 1.3, 2.6))
    return canvas.finish(tone(colour, 1 + 0.06 * canvas.noise(0.02, 1.0)))


def glass(rng: Generator) -> Texture:
    canvas = Canvas(rng, 2.56, 1.28, 0.01)
    mirrored = step(canvas.noise(0.15, 1.0) + 3 * canvas.y_m, -0.5, 3.0)
    return canvas.finish(tone(mix((0.1, 0.12, 0.13), (0.38, 0.45, 0.52), mirrored), 1 + 0.04 * canvas.noise(0.02, 0.2)))


def bricks(rng: Generator) -> Texture:
    canvas = Canvas(rng, 9.6, 4.8, 0.015)
    brick, joint_m = canvas.courses(0.075, (0.22, 0.23))
    colour = mix((0.62, 0.58, 0.52), tone((0.58, 0.33, 0.24), 1 + 0.12 * brick), step(joint_m, -0.004, 0.012))
    return canvas.finish(tone(colour, 1 + 0.07 * canvas.noise(0.05, 3.0)))


def brickwork(rng: Generator) -> Texture:
    """As `bricks`, but fine enough to be seen from near."""
    canvas = Canvas(rng, 10.8, 3.0, 0.006)
    brick, joint_m = canvas.courses(0.075, (0.2, 0.25))
    rough = canvas.noise(0.012, 0.2)
    fired = mix((0.62, 0.36, 0.25), (0.44, 0.29, 0.26), step(np.sin(7 * brick), -0.4, 1.2))
    colour = mix((0.63, 0.6, 0.54), tone(fired, 1 + 0.1 * brick), step(joint_m + 0.0015 * rough, 0.002, 0.009))
    colour = mix(colour, (0.7, 0.66, 0.6), 0.4 * step(canvas.noise(0.04, 1.5), 0.8, 2.2))  # Salt bloom.
    return canvas.finish(tone(_damp_foot(canvas, colour, _MOSS), 1 + 0.06 * rough))


def clay(rng: Generator) -> Texture:
    """As `tiles`, but fine enough to be seen from near."""
    canvas = Canvas(rng, 5.4, 2.7, 0.006)
    tile, joint_m = canvas.courses(0.15, (0.16, 0.18))
    colour = mix((0.52, 0.33, 0.25), (0.5, 0.5, 0.34), 0.7 * step(canvas.noise(0.02, 0.6), 1.0, 2.2))
    brightness = 1 + 0.1 * tile + 0.08 * canvas.noise(0.012, 0.8)
    return canvas.finish(tone(colour, brightness * (0.5 + 0.5 * step(joint_m, 0.0, 0.012))))


def cloth(rng: Generator) -> Texture:
    """Creased and checked, in a white that a part's tint colours."""
    canvas = Canvas(rng, 1.28, 1.28, 0.005)
    checks = np.sign(np.sin(canvas.x_m * 59)) + np.sign(np.sin(canvas.y_m * 59))
    return canvas.finish(tone((0.75, 0.75, 0.75), 1 + 0.09 * checks + 0.12 * canvas.noise(0.02, 0.3)))


def tiles(rng: Generator) -> Texture:
    canvas = Canvas(rng, 10.0, 4.8, 0.02)
    tile, joint_m = canvas.courses(0.3, (0.24, 0.26))
    brightness = (1 + 0.09 * tile + 0.08 * canvas.noise(0.1, 3.0, (1, 3))) * (0.6 + 0.4 * step(joint_m, 0.0, 0.04))
    return canvas.finish(tone((0.4, 0.28, 0.24), brightness))


def bark(rng: Generator) -> Texture:
    canvas = Canvas(rng, 1.28, 3.2, 0.01)
    return canvas.finish(tone((0.36, 0.31, 0.25), 1 + 0.2 * canvas.noise(0.025, 0.2, (1, 5))))


def leaves(rng: Generator) -> Texture:
    """One spray, on a clear background."""
    canvas = Canvas(rng, 1.0, 1.0, 1 / 256)
    picture = canvas.blank(4)
    picture[..., :3] = (68, 88, 46)
    twigs = 0.5 + rng.uniform(-0.33, 0.33, (40, 2))
    twigs = twigs[np.linalg.norm(twigs - 0.5, axis=1) < 0.35]
    for height in np.linspace(0, 1, 1100):
        centre = np.clip(twigs[rng.integers(len(twigs))] + rng.normal(0, 0.05, 2), 0.04, 0.96)
        colour = np.array([92, 120, 62]) * (0.4 + 0.7 * height + rng.uniform(0, 0.3))
        cv2.ellipse(picture, canvas.px(*centre), (6, 3), rng.uniform(0, 180), 0, 360, (*colour.tolist(), 255), -1)
    return Texture(picture, canvas.size_m)


def woods(rng: Generator) -> Texture:
    canvas = Canvas(rng, 240.0, 12.0, 0.125)
    crowns = canvas.noise(0.5, 7.0)
    top_m = 6.5 + 1.4 * canvas.noise(5.0, 40.0)[:1] + 0.5 * crowns
    colour = mix((0.19, 0.27, 0.15), (0.3, 0.35, 0.17), step(canvas.noise(6.0, 20.0), -1, 1))
    brightness = 0.65 + 0.06 * canvas.y_m + 0.09 * crowns + 0.13 * (crowns - np.roll(crowns, -3, axis=0))
    return canvas.finish(tone(colour, brightness), step(np.minimum(top_m, 11.0) - canvas.y_m, -0.2, 0.2))


def _boards(canvas: Canvas, board_m: float, stain: tuple[float, float, float]) -> tuple[Floats, Floats]:
    """The colour and the brightness of level boards: grain, knots, gaps, and stain that has worn to grey."""
    board, joint_m = canvas.courses(board_m, (1.6, 3.4))
    knots = canvas.spots(round(9 * canvas.size_m[0] * canvas.size_m[1]), (0.007, 0.024), 0.7)
    rings = np.sin(canvas.y_m * 300 + 4 * canvas.noise(0.12, 0.4, (7, 1)) + 20 * board)
    fibres = canvas.noise(0.008, 0.1, (12, 1))
    weather = canvas.noise(0.03, 1.5, (1.5, 1))
    colour = mix(stain, _DRIFTWOOD, 0.7 * step(weather + 0.5 * fibres + 0.4 * board, -0.4, 2.4))
    brightness = 1 + 0.08 * board + 0.045 * rings + 0.06 * fibres + 0.05 * canvas.noise(0.02, 0.4, (1, 4))
    return colour, brightness * (1 - 0.55 * knots) * (0.45 + 0.55 * step(joint_m, 0.0, 0.007))


def _damp_foot(canvas: Canvas, colour: Floats, growth: tuple[float, float, float]) -> Floats:
    return mix(colour, growth, 0.65 * step(canvas.y_m + 0.12 * canvas.noise(0.02, 0.8), 0.45, -0.05))


_PAINTERS = (
    planks,
    plaster,
    door,
    timber,
    felt,
    panels,
    masonry,
    tall_masonry,
    stone,
    metal,
    glass,
    bricks,
    brickwork,
    clay,
    cloth,
    tiles,
    bark,
    leaves,
    woods,
    *indoors.PAINTERS,
)
MATERIALS: dict[str, Callable[[Generator], Texture]] = {painter.__name__: painter for painter in _PAINTERS}
CUT_OUT = ("leaves", "woods")  # Drawn only where their alpha is high.
