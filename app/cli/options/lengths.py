"""Types for options that take a length. Click turns their ValueError into a message."""

from app.geometry.lengths import parse_length_m, parse_number

_MARKER_M = (0.005, 5.0)
_TRUE_M = (1e-4, 1e5)


def marker_size_m(text: str) -> float:
    """A bare number is metres, as everywhere, but "15" is far more likely to mean something else."""
    size_m = parse_length_m(text)
    if size_m >= 1 and text.strip()[-1].isdigit():
        raise ValueError(f"{text} has no unit. Write {text}cm or {text}mm.")
    return _within(size_m, *_MARKER_M)


def true_length_m(text: str) -> float:
    return _within(parse_length_m(text), *_TRUE_M)


def model_length(text: str) -> float:
    """Viewers such as Blender call the mesh's units metres."""
    if not (length := parse_number(text.strip().removesuffix("m"))):
        raise ValueError("A length must be more than zero.")
    return length


def _within(length_m: float, least_m: float, most_m: float) -> float:
    if not least_m <= length_m <= most_m:
        raise ValueError(f"{length_m:g} m is not between {least_m:g} m and {most_m:g} m. Check the unit.")
    return length_m
