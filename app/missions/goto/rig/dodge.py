"""Which way a rig dodges another drone, and for how long."""

import math
from collections.abc import Sequence

from app.drones.rig_protocol import CAMERA
from app.perception.drones import Box, climb_or_descend
from app.planning.fusion.rule import LEVEL_SIDES, Side

_SPAN_M = 0.5  # One picture cannot tell a drone's size, so this is presumed.
_NEAR_M = 6.0
_APART_M, _LEVEL_M = 1.2, 0.35  # In height.
_CONFIRM_S, _LINGER_S = 0.6, 0.8
_ENCOUNTER_S = 3.0  # A dodge keeps its direction while sightings follow each other so closely.
_ROOM_M = 0.9  # To begin a dodge.


class Dodger:
    """A drone counts while it is near and at about our height, once it has been seen in two pictures."""

    def __init__(self) -> None:
        self._glimpsed_s = self._seen_s = -math.inf
        self._way: Side | None = None
        self._sides: frozenset[Side] = frozenset()

    def note(self, boxes_by_camera: Sequence[Sequence[Box]], above_m: float, below_m: float, now_s: float) -> None:
        """`above_m` and `below_m` are how far the drone may climb and descend."""
        threats = [[box for box in boxes if _is_threat(box)] for boxes in boxes_by_camera]
        verdict = climb_or_descend(threats, CAMERA.height)
        if verdict is None:
            return
        is_confirmed, self._glimpsed_s = now_s - self._glimpsed_s <= _CONFIRM_S, now_s
        if not is_confirmed:
            return
        rise_m = _rise_m(max((box for boxes in threats for box in boxes), key=lambda box: box.area))
        room_m = {Side.UP: above_m, Side.DOWN: below_m}
        away, towards = (Side.UP, Side.DOWN) if verdict == "climb" else (Side.DOWN, Side.UP)
        is_level = abs(rise_m) < _LEVEL_M
        if now_s - self._seen_s > _ENCOUNTER_S or (self._way is towards and not is_level):
            self._way = next((way for way in (away, towards)[: 1 + is_level] if room_m[way] > _ROOM_M), None)
        if self._way is not None and room_m[self._way] <= 0:
            self._way = None
        cameras = (side for side, boxes in zip(LEVEL_SIDES, threats, strict=True) if boxes)
        self._seen_s, self._sides = now_s, frozenset([*cameras, *([] if is_level else [towards])])

    def dodge(self, now_s: float) -> tuple[Side | None, frozenset[Side]]:
        """The location that overrides the goal's, if there is room for one, and the sides that another drone blocks."""
        return (self._way, self._sides) if now_s - self._seen_s <= _LINGER_S else (None, frozenset())


def _is_threat(box: Box) -> bool:
    return _SPAN_M * CAMERA.fx < _NEAR_M * (box.x1 - box.x0) and abs(_rise_m(box)) < _APART_M


def _rise_m(box: Box) -> float:
    """Of that drone over ours."""
    return _SPAN_M * (CAMERA.height - box.y0 - box.y1) / 2 / (box.x1 - box.x0)
