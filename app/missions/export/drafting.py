"""The plan, the elevations and the sections of a model, all at one scale."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import trimesh
from scipy.ndimage import binary_fill_holes

from app.errors import BadInput
from app.formats.report.report_file import Report
from app.formats.sheets.sheet import ROOM_MM, Locator, Sheet, Trace
from app.geometry.arrays import Floats, Image, Mask
from app.missions.export.formats import Cut, Drafting, Section
from app.missions.export.linework import areas_of, cut_lines, outlines
from app.missions.export.squaring import square
from app.missions.report.painter import Painter

_PIXEL_MM = 0.2
_BAND_ROWS = 256  # Rays are cast in bands, to bound the memory.
_INSIDE_RGB = np.array([240, 238, 232])
_BEYOND_CUT = 0.55  # How strongly a section shows what lies behind its plane.
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_X, _Y, _Z = np.eye(3)
# Each view's right, up and direction towards the eye.
_AXES = {
    "above": np.array([_X, _Y, _Z]),
    "front": np.array([_X, _Z, -_Y]),
    "right": np.array([_Y, _Z, _X]),
    "back": np.array([-_X, _Z, _Y]),
    "left": np.array([-_Y, _Z, -_X]),
}
_OPPOSITE = {"back": "front", "left": "right"}
# The view of each cut, the axis that it is measured along, and from where.
_CUTS: dict[Cut, tuple[str, int, str]] = {
    "front": ("front", 1, "from the front"),
    "side": ("left", 0, "from the left side"),
    "level": ("above", 2, "above the ground"),
}


@dataclass(frozen=True)
class _Plane:
    letter: str
    cut: Cut
    at: float


def standard_scale(least: float) -> int:
    """The largest of 1:1, 1:2, 1:5, 1:10, 1:20, 1:25, 1:50 and so on that is no larger than 1:`least`."""
    scales = (step * 10**power for power in itertools.count() for step in (1, 2, 2.5, 5))
    return next(int(scale) for scale in scales if scale >= least and scale == int(scale))


class Draughtsman:
    def __init__(
        self, surface: trimesh.Trimesh, filled: trimesh.Trimesh | None, report: Report, drafting: Drafting
    ) -> None:
        heading_deg = report.origin.heading_deg if report.origin else None
        self.squaring = square(_joined(surface, filled), heading_deg, drafting.turn_deg)
        self.north_rad = None if heading_deg is None else math.radians(heading_deg) - self.squaring.turn_rad
        self._unit = "m" if report.scale_source else "units"
        moving = self.squaring.drawing_from_model.matrix
        self._surface = surface.copy().apply_transform(moving)
        self._filled = None if filled is None else filled.copy().apply_transform(moving)
        self._whole = _joined(self._surface, self._filled)
        self._painter = Painter(self._surface, self._filled)
        self._planes = [self._plane(*each) for each in zip(ascii_uppercase, drafting.sections, strict=False)]
        self._outlines: dict[str, tuple[Floats, ...]] = {}

        width, depth, height = self._whole.extents
        self.mm_per_unit = 1 / max(max(width, depth) / ROOM_MM[0], max(depth, height) / ROOM_MM[1])
        self.scale = standard_scale(1000 / self.mm_per_unit) if report.scale_source else None
        if self.scale:
            self.mm_per_unit = 1000 / self.scale

    def __len__(self) -> int:
        return len(_AXES) + len(self._planes)

    def __iter__(self) -> Iterator[Sheet]:
        yield self._sheet("plan", "Plan", "Seen from above", "above")
        for side in ("front", "right", "back", "left"):
            yield self._sheet(f"elevation-{side}", f"{side.capitalize()} elevation", self._seen_from(side), side)
        for plane in self._planes:
            side, _, origin = _CUTS[plane.cut]
            subtitle = f"Cut {plane.at:.2f} {self._unit} {origin}. {self._seen_from(side)}"
            title = f"Section {plane.letter}\N{EN DASH}{plane.letter}"
            yield self._sheet(f"section-{plane.letter}", title, subtitle, side, plane)

    def _plane(self, letter: str, section: Section) -> _Plane:
        _, axis, origin = _CUTS[section.cut]
        at = self.squaring.size[axis] / 2 if section.at is None else section.at
        low, high = self._whole.bounds[:, axis]
        if not low <= at <= high:
            raise BadInput(f"Section {letter} misses the model. Give {low:z.2f} to {high:.2f} {self._unit} {origin}.")
        return _Plane(letter, section.cut, float(at))

    def _seen_from(self, side: str) -> str:
        if side == "above":
            return "Seen from above"
        if self.north_rad is None:
            return f"Seen from the {side} of the plan"
        x, y, _ = _AXES[side][2]
        bearing_deg = round(math.degrees(self.north_rad - math.atan2(y, x))) % 360
        return f"Seen from the {_COMPASS[round(bearing_deg / 45) % 8]} ({bearing_deg}°)"

    def _in_view(self, points: Floats, side: str) -> Floats:
        """The overall size starts at (0, 0) in every view, also in one that sees an axis run leftwards."""
        return points @ _AXES[side].T - np.append(np.minimum(_AXES[side][:2] @ self.squaring.size, 0), 0)

    def _sheet(self, file: str, title: str, subtitle: str, side: str, plane: _Plane | None = None) -> Sheet:
        pixel = _PIXEL_MM / self.mm_per_unit
        corners = self._in_view(self._whole.bounds, side)
        low = corners.min(axis=0)[:2] - pixel
        columns, rows = np.ceil((corners.max(axis=0)[:2] + pixel - low) / pixel).astype(int)
        high = low + pixel * np.array([columns, rows])
        top_left = np.array([low[0], high[1]])
        depth = corners[:, 2].max() + pixel if plane is None else plane.at * _AXES[side][2].sum()
        picture, is_filled, is_unmeasured = self._cast(side, np.append(top_left, depth), pixel, rows, columns)
        if plane:
            picture = (255 - _BEYOND_CUT * (255 - picture)).astype(np.uint8)
        cuts = [
            cut_lines(trimesh.Trimesh(self._in_view(part.vertices, side), part.faces), depth, self.mm_per_unit)
            if plane and part
            else ()
            for part in (self._surface, self._filled)
        ]
        return Sheet(
            file,
            title,
            subtitle,
            self._span(side, [*cuts[0], *cuts[1]] if plane else None),
            picture,
            low,
            high,
            self.north_rad if side == "above" else None,
            locator=None if side == "above" else self._locator(side, plane),
            traces=() if plane else tuple(self._trace(each, side, low, high) for each in self._planes_across(side)),
            outlines=() if plane else self._outline(side),
            cuts=cuts[0],
            filled_cuts=cuts[1],
            filled=areas_of(is_filled, top_left, pixel, self.mm_per_unit),
            unmeasured=areas_of(is_unmeasured, top_left, pixel, self.mm_per_unit),
        )

    def _span(self, side: str, cuts: list[Floats] | None) -> Floats | None:
        """A section's dimensions are those of what it cuts, so that a level one gives the walls without the eaves."""
        if cuts is None:
            return np.array([(0, 0), np.abs(_AXES[side][:2] @ self.squaring.size)])
        points = np.vstack([np.empty((0, 2)), *cuts])
        clear = None if side == "above" else self.squaring.clear_of_ground
        standing = points if clear is None else points[points[:, 1] >= clear]
        if not len(standing):
            return None
        left, bottom = standing.min(axis=0)
        return np.array([(left, bottom if clear is None else 0.0), standing.max(axis=0)])

    def _cast(self, side: str, top_left: Floats, pixel: float, rows: int, columns: int) -> tuple[Image, Mask, Mask]:
        """The picture, where it shows filled faces, and where it shows what was not measured."""
        right, up, towards_eye = _AXES[side]
        start = (top_left - self._in_view(np.zeros(3), side)) @ _AXES[side]
        across = start + pixel * (np.arange(columns)[:, None] + 0.5) * right
        picture = np.full((rows, columns, 3), 255, np.uint8)
        is_met, is_filled, is_unmeasured = np.zeros((3, rows, columns), bool)
        for first in range(0, rows, _BAND_ROWS):
            band = slice(first, first + _BAND_ROWS)
            hits = self._painter.cast(across - pixel * (np.arange(rows)[band, None, None] + 0.5) * up, -towards_eye)
            inside = _INSIDE_RGB * (0.8 - 0.2 * hits.facing[:, None])
            outside = self._painter.coloured(hits)[hits.met]
            picture[band][hits.met] = np.where(hits.facing[:, None] < 0, inside, outside)
            is_filled[band][hits.met] = ~hits.measured
            is_unmeasured[band][hits.met] = hits.measured & (hits.facing < 0)
            is_met[band] = hits.met
        if side == "above" and self.squaring.clear_of_ground is not None:  # Seen level, a hole may be a true opening.
            is_unmeasured |= binary_fill_holes(is_met) & ~is_met
        return picture, is_filled, is_unmeasured

    def _outline(self, side: str) -> tuple[Floats, ...]:
        if side in _OPPOSITE:
            width = abs(_AXES[side][0] @ self.squaring.size)
            return tuple(line * (-1, 1) + (width, 0) for line in self._outline(_OPPOSITE[side]))
        if side not in self._outlines:
            triangles, clear = self._whole.triangles, self.squaring.clear_of_ground
            if side == "above" and clear is not None:
                triangles = triangles[triangles[..., 2].max(axis=1) >= clear]
            self._outlines[side] = outlines(self._in_view(triangles, side), self.mm_per_unit)
        return self._outlines[side]

    def _planes_across(self, side: str) -> list[_Plane]:
        """A plan shows the upright cuts, and an elevation the level ones."""
        return [plane for plane in self._planes if (plane.cut == "level") != (side == "above")]

    def _trace(self, plane: _Plane, side: str, low: Floats, high: Floats) -> Trace:
        cut_side, axis, _ = _CUTS[plane.cut]
        looks = -_AXES[side][:2] @ _AXES[cut_side][2]
        place = self._in_view(plane.at * np.eye(3)[axis], side)[:2]
        return Trace(plane.letter, np.where(looks == 0, [low, high], place), looks)

    def _locator(self, side: str, plane: _Plane | None) -> Locator:
        size = self.squaring.size[:2]
        cut = self._trace(plane, "above", np.zeros(2), size) if plane else None
        return Locator(self._outline("above"), size, -_AXES[side][2, :2], cut)


def _joined(surface: trimesh.Trimesh, filled: trimesh.Trimesh | None) -> trimesh.Trimesh:
    parts = [part for part in (surface, filled) if part is not None]
    vertices, faces = trimesh.util.append_faces([part.vertices for part in parts], [part.faces for part in parts])
    return trimesh.Trimesh(vertices, faces, process=False)
