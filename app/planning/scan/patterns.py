"""The ways of flying a scan that a user can ask for."""

from enum import StrEnum


class Pattern(StrEnum):
    ADAPTIVE = "adaptive"  # Rings that follow the outline, then the best views of what they missed.
    RING = "ring"  # The paper's one level ring.
    STACKED = "stacked"  # Circles one above the other.
    BOUSTROPHEDON = "boustrophedon"  # Up and down, column by column, round a box.
