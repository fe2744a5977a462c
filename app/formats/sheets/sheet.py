"""One drawing of a model, as both its PNG and its DXF show it. Lengths are the model's own unless they say `mm`."""

from dataclasses import dataclass

from shapely import Polygon

from app.geometry.arrays import Floats, Image

PAPER_MM = (420.0, 297.0)  # A3
ROOM_MM = (268.0, 228.0)  # For the view, inside its dimensions and beside the title block.
MM_IN_INCH = 25.4


@dataclass(frozen=True)
class TitleBlock:
    """What the sheets of a set share."""

    name: str
    day: str
    scale: int | None  # 50 for 1:50. None if the model has no scale.
    mm_per_unit: float  # On paper.
    scale_statement: str
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Trace:
    """Where a section's plane crosses this view."""

    letter: str
    ends: Floats  # 2 x 2
    looks: Floats  # The direction in which the section is seen.


@dataclass(frozen=True, eq=False)
class Locator:
    """Where on the plan an upright view is seen from."""

    outlines: tuple[Floats, ...]
    size: Floats
    looks: Floats
    cut: Trace | None


@dataclass(frozen=True, eq=False)
class Sheet:
    """x is to the right and y up. (0, 0) is the bottom left corner of what stands on the ground."""

    file: str
    title: str
    subtitle: str
    span: Floats | None  # The two corners that its dimensions run between. None if a section cuts only ground.
    picture: Image  # On white.
    low: Floats  # The picture's corners.
    high: Floats
    north_rad: float | None  # Counter-clockwise from x. Only a view from above has one.
    locator: Locator | None  # Only an upright view has one.
    traces: tuple[Trace, ...]
    outlines: tuple[Floats, ...]  # Each is N x 2, and ends where it began if it is closed.
    cuts: tuple[Floats, ...]
    filled_cuts: tuple[Floats, ...]
    filled: tuple[Polygon, ...]
    unmeasured: tuple[Polygon, ...]  # Where the back of the surface shows, or the ground has a hole.


def decimals(mm_per_metre: float) -> int:
    """A dimension is given to the millimetre at 1:10 and larger, and otherwise to the centimetre."""
    return 3 if mm_per_metre >= 100 else 2
