"""The role that a name states beyond doubt."""

import re
from enum import StrEnum


class Role(StrEnum):
    TARGET = "target"
    FENCE = "fence"
    NO_FLY = "no-fly"
    TAKEOFF = "takeoff"


_NO_FLY = "no ?fly(?: ?zone)?|nfz|do not fly|keep ?out|no go|exclusion|restricted|prohibited|forbidden|obstacle|hazard"
_WHOLE_NAMES = {
    Role.TARGET: "(scan )?target",
    Role.FENCE: "(geo ?)?fence|flight|flight boundary|keep in|inclusion",
    Role.NO_FLY: _NO_FLY,
    Role.TAKEOFF: "take ?off( point)?( heading.*)?|launch( point)?|home",
}
_FILLER = re.compile(r"(zone|area|region|polygon|layer)s?|the|my|copy|kml|kmz|geojson|json")
_LONGEST = 2000


def role_named(text: object) -> Role | None:
    """If the text says nothing else. Case, punctuation, numbers and words like "zones" do not count."""
    words = _words(text)
    return next((role for role, name in _WHOLE_NAMES.items() if re.fullmatch(f"(?:{name})s?", words)), None)


def role_in_name(text: object) -> Role | None:
    """A shape's own name may also say what the zone is: "No-fly: pond", or "Road NFZ"."""
    words = _words(text)
    labelled = re.search(rf"^(?:{_NO_FLY})\b|\b(?:{_NO_FLY})$", words)
    doubtful = re.search(r"\b(target|outside|near|next|without|not(?! fly))\b", words)
    return Role.NO_FLY if labelled and not doubtful else role_named(text)


def hints_at_zone(text: object) -> bool:
    return bool(re.search(rf"\b(?:{_NO_FLY}|avoid|danger)", _words(text)))


def _words(text: object) -> str:
    if not isinstance(text, str):
        return ""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:_LONGEST]).lower())
    return " ".join(word for word in words if not _FILLER.fullmatch(word))
