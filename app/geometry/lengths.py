"""Lengths as people type them."""

import re
from unicodedata import normalize

METRES_IN = {
    **dict.fromkeys(("mm", "millimetre", "millimetres", "millimeter", "millimeters"), 0.001),
    **dict.fromkeys(("cm", "centimetre", "centimetres", "centimeter", "centimeters"), 0.01),
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("in", "inch", "inches", '"', "''", "\N{RIGHT DOUBLE QUOTATION MARK}"), 0.0254),
    **dict.fromkeys(("ft", "foot", "feet", "'", "\N{RIGHT SINGLE QUOTATION MARK}"), 0.3048),
    **{"dm": 0.1, "km": 1000.0, "yd": 0.9144},
}
_PART = re.compile(r"(\d{1,9}(?:[.,]\d*)?|[.,]\d+)\s*([^\d\s.,]*)\.?\s*")


def parse_length_m(text: str) -> float:
    """Reads 15cm, 0,15 m and 5ft 11in. A bare number is metres. Raises ValueError with the mend."""
    typed = normalize("NFKC", text).strip().lower().replace("\N{PRIME}", "'")
    parts = _PART.findall(typed)
    units = [unit or ("m" if len(parts) == 1 else "") for _, unit in parts]
    if not parts or _PART.sub("", typed) or not set(units) <= METRES_IN.keys():
        raise ValueError(f'"{text}" is not a length. Write it like 15cm, 2.5m or 6in.')
    length_m = sum(parse_number(number) * METRES_IN[unit] for (number, _), unit in zip(parts, units, strict=True))
    if not length_m:
        raise ValueError("A length must be more than zero.")
    return length_m


def parse_number(text: str) -> float:
    """With a decimal point or a decimal comma."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text.strip()):
        raise ValueError(f'"{text}" could be {text.replace(",", ".")} or {text.replace(",", "")}. Write one of those.')
    if not re.fullmatch(r"\d{1,9}(?:[.,]\d*)?|[.,]\d+", text.strip()):
        raise ValueError(f'"{text}" is not a plain number. Write it like 1.37.')
    return float(text.replace(",", "."))
