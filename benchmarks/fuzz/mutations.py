"""Changes that keep a text well-formed, or a length field in its place. Random bytes seldom get past a JSON reader."""

import math
import re
import struct
from random import Random

_STRING = rb'"\w[^"\n]{0,80}"(?!:)'  # Not a key, nor what lies between two strings.
_TOKEN = re.compile(_STRING + rb"|-?\d+(?:\.\d+)?|true|false|null|\[[^\[\]]{0,80}\]|\{[^{}]{0,200}\}")
_NUMBERS = b"0 -0 -1 1 0.5 90 -90 180 -180 360 540 1e-320 1e-9 1e9 1e18 1e308 -1e308 1e999 NaN Infinity".split()
_VALUES = [
    *_NUMBERS,
    *(str(2**bits).encode() for bits in (31, 40, 63, 64, 1100)),
    *(b"null", b"true", b"[]", b"[[]]", b"{}", b'""', b'"1"', b'"nan"', b'"\\ud800"', b'"\\u0000"', b'"a\\nb"'),
    *(b"9" * 5000, b"[" * 2000, b"[" * 400 + b"]" * 400),
]
_WORDS = [
    *(struct.pack("<f", value) for value in (math.nan, math.inf, -math.inf, 3e38, -3e38, 1e-45)),
    *(struct.pack("<i", value) for value in (0, -1, 2**31 - 1, -(2**31))),
]


def mutated(data: bytes, random: Random) -> bytes:
    at, other_at = (random.randrange(len(data) + 1) for _ in range(2))
    token, other, kind = _TOKEN.search(data, at), _TOKEN.search(data, other_at), random.random()
    if kind < 0.2 or token is None:
        return data[:at] + random.choice(_WORDS) + data[at + 4 :]
    value = other[0] if other and kind < 0.45 else random.choice(_VALUES)
    if kind > 0.8:  # Everywhere, so that a ring stays closed and a column alike.
        return data.replace(token[0], value, 50)
    return data[: token.start()] + value + data[token.end() :]
