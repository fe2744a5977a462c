"""The goal, as people type it."""

import re
from itertools import takewhile

from app.errors import BadInput
from app.messages import Vector3

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d{1,2})?", re.ASCII)
_PIECE = re.compile(r"[-+\N{MINUS SIGN}]?[.\d][-+\N{MINUS SIGN}.,;\d]*|[,;]")
_DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}", "--")  # As word processors write a minus.
_MOST_CHARACTERS = 200


def parse_goal(text: str) -> Vector3:
    """A comma is a decimal one where spaces or semicolons part the three numbers."""
    plain = re.sub(r"(?<=\d) ?m\b", "", text[: _MOST_CHARACTERS + 1].translate(_DASHES).lower()).strip().strip("()[] ")
    for separator in (r"\s*;\s*", r"\s+,\s*|,?\s+", r"\s*,\s*"):
        fields = re.split(separator, plain)
        if len(fields) == 3 and all(map(_NUMBER.fullmatch, fields)) and len(text) <= _MOST_CHARACTERS:
            x_m, y_m, z_m = (float(field.replace(",", ".")) + 0.0 for field in fields)  # The sum has no minus zero.
            return x_m, y_m, z_m
    mend = " Write decimals with a point." if plain.count(",") > 2 else ""
    raise BadInput(
        f"The goal {text[:40]!r} is not X,Y,Z: metres ahead, to the left and up. Write it like 8,-2,1.2.{mend}"
    )


def with_goal_joined(arguments: list[str]) -> list[str]:
    """The shell parts `--to 8, -2, 1.2` into three, and click would take -2 for an option."""
    for at, argument in enumerate(arguments):
        if argument.startswith("--to=") or arguments[at - 1 : at] == ["--to"]:
            end = at + 1 + len(list(takewhile(_PIECE.fullmatch, arguments[at + 1 :])))
            return [*arguments[:at], " ".join(arguments[at:end]), *arguments[end:]]
    return arguments
