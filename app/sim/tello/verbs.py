"""The form of the SDK's commands: their arguments and limits."""

import re
from collections.abc import Callable
from dataclasses import dataclass

OUT_OF_RANGE = "out of range"
DIRECTIONS = {
    "forward": (1, 0, 0),
    "back": (-1, 0, 0),
    "left": (0, 1, 0),
    "right": (0, -1, 0),
    "up": (0, 0, 1),
    "down": (0, 0, -1),
}
POINT_CM = ((-500, 500),) * 3
PORT = (1025, 65535)
QUERIES = {  # Filled from the state's readings.
    "battery?": "{bat}",
    "time?": "{time}s",
    "wifi?": "90",
    "baro?": "{baro:.2f}",
    "temp?": "{templ}~{temph}C",
    "attitude?": "pitch:{pitch};roll:{roll};yaw:{yaw};",
    "acceleration?": "agx:{agx:.2f};agy:{agy:.2f};agz:{agz:.2f};",
    "tof?": "{tof}0mm",
}
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,9}")


@dataclass(frozen=True)
class Verb:
    run: Callable[..., str | None]  # Gives the reply, or None if there is none yet.
    ranges: tuple[tuple[int, int], ...] = ()  # One for each argument.
    sdk: int = 13
    flies: bool = False  # Needs a drone that hovers with nothing to do.

    def refusal_of(self, words: list[str]) -> str | None:
        if len(words) != len(self.ranges) or not all(map(_WHOLE_NUMBER.fullmatch, words)):
            return "error"
        inside = all(low <= int(word) <= high for word, (low, high) in zip(words, self.ranges, strict=True))
        return None if inside else OUT_OF_RANGE


def too_near(*offset_cm: int) -> bool:
    return max(map(abs, offset_cm)) <= 20
