"""Judges the footage by its cameras and its model, and says what to film again."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from app.formats.report.page import GOOD_BLURRED_SHARE, GOOD_HEIGHT_SPREAD_DEG, GOOD_ORBIT_GAP_DEG
from app.formats.report.plan import Plan
from app.formats.report.report_file import Filming
from app.mapping.sparse_map import SparseMap
from app.messages import Keyframe
from app.missions.report.blur import blur_px
from app.missions.report.orbit import Orbit
from app.missions.report.painter import Painter

_BLUR_SAMPLES = 20
_BLURRED_PX = 1.7  # A smear of about 8 pixels in a picture 960 wide.
_LISTED = 4
_STEEP_DEG = 40
_AHEAD_COSINE = math.cos(math.radians(25))
NO_SCALE_ADVICE = (
    "Nothing gave the model a scale. Tape one length and give it under Review or as --distance, or film it again "
    "with GPS on, or with a printed marker beside it and --marker-size."
)


def judge_filming(sparse: SparseMap, painter: Painter, plan: Plan, *, is_flight: bool) -> Filming:
    picks = np.unique(np.linspace(0, len(sparse.keyframes) - 1, _BLUR_SAMPLES).round().astype(int))
    blurred = [sparse.keyframes[pick] for pick in picks if blur_px(sparse.keyframes[pick].image_path) > _BLURRED_PX]
    orbit = Orbit.find([keyframe.mission_from_camera for keyframe in sparse.keyframes])
    advice = [
        *_unplaced(sparse, is_flight),
        *(_round_the_subject(orbit, painter, plan) if orbit else _straight_ahead(sparse.keyframes)),
        *(_blur(sparse, blurred) if len(blurred) / len(picks) > GOOD_BLURRED_SHARE else ()),
        *(() if sparse.scale_source else (NO_SCALE_ADVICE,)),
    ]
    return Filming(
        orbit_gap_deg=round(math.degrees(orbit.gaps_rad[0][0])) if orbit else None,
        height_spread_deg=_height_spread_deg(orbit) if orbit else None,
        blurred_share=len(blurred) / len(picks),
        advice=tuple(advice),
    )


def frame_numbers(sparse: SparseMap) -> list[int]:
    """Of a video's placed frames, in order. Empty for photos."""
    return sorted(map(int, sparse.frame_poses)) if all(map(str.isdecimal, sparse.frame_poses)) else []


def long_gap(sparse: SparseMap) -> int:
    """Fewer lost frames in a row than this take little from the model."""
    return min(60, max(10, sparse.frames // 100))


def _unplaced(sparse: SparseMap, is_flight: bool) -> Iterator[str]:
    numbers = frame_numbers(sparse)
    if not numbers:
        if missing := sparse.frames - len(sparse.frame_poses):
            yield (
                f"{missing:,} of {sparse.frames:,} photos could not be placed; poses.txt names those that were. "
                "Take more between them and their neighbours, so that each overlaps the last by two thirds."
            )
        return
    first = numbers[0] if is_flight else 0  # A flight's map begins after take-off.
    edges = [first - 1, *numbers, first + sparse.frames]
    lost = [range(before + 1, after) for before, after in pairwise(edges) if after - before > long_gap(sparse)]
    lost = [
        each for each in lost if not any(each.start <= swap <= each.stop for swap in sparse.swaps)
    ]  # On the ground.
    if lost:
        span = max(sparse.frames, numbers[-1] - first + 1)
        longest = sorted(sorted(lost, key=len)[-_LISTED:], key=lambda stretch: stretch.start)
        stretches = [
            f"{each[0]} to {each[-1]} ({(each.start - first) * 100 // span} % of the way in)" for each in longest
        ]
        more = [f"{len(lost) - _LISTED} shorter stretches"] * (len(lost) > _LISTED)
        yield (
            f"Frames {_joined([*stretches, *more])} could not be placed. "
            "Film what they show again, moving slowly and keeping textured things in view."
        )


def _round_the_subject(orbit: Orbit, painter: Painter, plan: Plan) -> Iterator[str]:
    for width_rad, bearing_rad in orbit.gaps_rad[:2]:
        if (width_deg := round(math.degrees(width_rad))) > GOOD_ORBIT_GAP_DEG:
            yield (
                f"The orbit has a gap of {width_deg}°, centred on {plan.side(bearing_rad)}. "
                "Film from there too, in steps of 15° or less."
            )
    right, down = (math.atan2(y, x) for x, y in plan.axes)
    sides, top_is_open = orbit.openings(painter, [down + math.pi, right, down, right + math.pi])
    if sides:
        yield (
            f"The subject is open towards {_joined([plan.side(side) for side in sides])}. Film it from there; "
            "if you did, go closer, or stick some texture on what is plain or shiny."
        )
    if top_is_open:
        yield "The subject's top was not seen. Film a ring from above it, looking down."
    if _height_spread_deg(orbit) < GOOD_HEIGHT_SPREAD_DEG:
        low_deg, high_deg = orbit.elevations_deg
        other = "lower, to see the sides" if low_deg > _STEEP_DEG else "higher, to see ledges and the top"
        yield (
            f"Nearly all was filmed from one height, looking about {abs(low_deg + high_deg) / 2:.0f}° "
            f"{'down' if low_deg + high_deg > 0 else 'up'}. Add a ring {other}."
        )


def _height_spread_deg(orbit: Orbit) -> int:
    low_deg, high_deg = orbit.elevations_deg
    return round(high_deg - low_deg)


def _straight_ahead(keyframes: Sequence[Keyframe]) -> Iterator[str]:
    poses = [keyframe.mission_from_camera for keyframe in keyframes]
    moves = np.array([one.inverse().apply(other.translation) for one, other in pairwise(poses)]).reshape(-1, 3)
    if np.abs(moves[:, 2]).sum() > _AHEAD_COSINE * np.linalg.norm(moves, axis=1).sum():
        yield "The camera mostly moved the way it looked, which shows little depth ahead. Add a sideways pass."


def _blur(sparse: SparseMap, blurred: Sequence[Keyframe]) -> Iterator[str]:
    examples = _joined([keyframe.name for keyframe in blurred[:: math.ceil(len(blurred) / _LISTED)]])
    yield (
        f"Many pictures are blurred, such as {'frames ' if frame_numbers(sparse) else ''}{examples}. "
        "Move and turn more slowly, check the focus, and use more light or a shorter exposure."
    )


def _joined(parts: Sequence[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]
