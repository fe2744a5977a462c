"""A drawing as DXF, at full size, over its picture. Text and arrows are sized for the set's scale."""

import math
import textwrap
from collections.abc import Iterable
from pathlib import Path

import ezdxf
import numpy as np
import PIL.Image
import shapely
from ezdxf import const, units, zoom
from ezdxf.enums import TextEntityAlignment
from ezdxf.layouts import Modelspace

from app.formats.sheets.sheet import Sheet, TitleBlock, Trace, decimals
from app.geometry.arrays import Floats

# AutoCAD's colour number, hundredths of a millimetre, and the line's type.
_LAYERS = {
    "PICTURE": (9, 0, "Continuous"),
    "OUTLINE": (7, 25, "Continuous"),
    "SECTION": (7, 50, "Continuous"),
    "SECTION-FILLED": (5, 50, "GUESS"),
    "FILLED": (5, 13, "Continuous"),
    "UNMEASURED": (8, 13, "Continuous"),
    "SECTION-MARKS": (1, 18, "CHAIN"),
    "DIMENSIONS": (7, 18, "Continuous"),
    "NORTH": (7, 25, "Continuous"),
    "TITLE": (7, 18, "Continuous"),
}
_DASHES_MM = {"GUESS": [3.0, 2.0, -1.0], "CHAIN": [11.0, 7.0, -1.5, 1.0, -1.5]}  # The first is their sum.
_HATCH_MM, _ANSI_HATCH_MM = 2.0, 3.175
_DIMENSION_MM = {"dimtxt": 2.5, "dimtsz": 1.2, "dimexo": 1.5, "dimexe": 2.0, "dimgap": 1.0}
_DIMENSION_OUT_MM = 17.0


def write_dxf(path: Path, sheet: Sheet, block: TitleBlock) -> None:
    """The picture is a PNG beside it."""
    mm = 1 / block.mm_per_unit
    document = ezdxf.new("R2010", units=units.M if block.scale else 0)
    document.header["$MEASUREMENT"] = 1
    for name, pattern in _DASHES_MM.items():
        document.linetypes.add(name, [mm * length for length in pattern])
    for name, (colour, weight, linetype) in _LAYERS.items():
        document.layers.add(name, color=colour, lineweight=weight, linetype=linetype)
    document.styles.get("Standard").dxf.font = "arial.ttf"
    space = document.modelspace()

    _picture(space, path.with_name(f"{path.stem}-picture.png"), sheet)
    _hatch(space, sheet.filled, "FILLED", "ANSI37", mm)
    _hatch(space, sheet.unmeasured, "UNMEASURED", "ANSI31", mm)
    for layer, lines in (("OUTLINE", sheet.outlines), ("SECTION", sheet.cuts), ("SECTION-FILLED", sheet.filled_cuts)):
        _lines(space, lines, layer)
    for trace in sheet.traces:
        _trace(space, trace, mm)
    if block.scale and sheet.span is not None:
        _dimensions(space, sheet.span, sheet.low - _DIMENSION_OUT_MM * mm, mm)
    if sheet.north_rad is not None:
        _north(space, sheet.high + mm * np.array([25, -15]), sheet.north_rad, mm)
    bottom = _title(space, sheet, block, mm)
    zoom.window(space, (sheet.low[0] - 30 * mm, bottom), (sheet.high + 45 * mm).tolist())
    document.saveas(path)


def _picture(space: Modelspace, path: Path, sheet: Sheet) -> None:
    picture = PIL.Image.fromarray(sheet.picture)
    picture.save(path, compress_level=3)
    definition = space.doc.add_image_def(path.name, picture.size)
    space.add_image(definition, sheet.low.tolist(), (sheet.high - sheet.low).tolist(), dxfattribs={"layer": "PICTURE"})
    space.doc.set_raster_variables(frame=0, quality=1, units="none")


def _lines(space: Modelspace, lines: Iterable[Floats], layer: str) -> None:
    for line in lines:
        is_closed = bool(np.array_equal(line[0], line[-1]))
        space.add_lwpolyline(line[: len(line) - is_closed].tolist(), "xy", close=is_closed, dxfattribs={"layer": layer})


def _hatch(space: Modelspace, polygons: Iterable[shapely.Polygon], layer: str, pattern: str, mm: float) -> None:
    for polygon in polygons:
        hatch = space.add_hatch(const.BYLAYER, dxfattribs={"layer": layer})
        hatch.set_pattern_fill(pattern, const.BYLAYER, scale=mm * _HATCH_MM / _ANSI_HATCH_MM)
        for number, ring in enumerate(shapely.get_rings(polygon)):
            flags = const.BOUNDARY_PATH_OUTERMOST if number else const.BOUNDARY_PATH_EXTERNAL
            hatch.paths.add_polyline_path(ring.coords[:-1], flags=flags)


def _trace(space: Modelspace, trace: Trace, mm: float) -> None:
    along = mm * np.sign(trace.ends[1] - trace.ends[0])
    ends = trace.ends + np.outer([-5, 5], along)
    _lines(space, [ends], "SECTION-MARKS")
    for end in ends:
        arrow = [end - 1.6 * along, end + 1.6 * along, end + 3.2 * mm * trace.looks]
        space.add_solid(np.array(arrow).tolist(), dxfattribs={"layer": "SECTION-MARKS"})
        _text(space, trace.letter, end - 3 * mm * trace.looks, 3 * mm, "SECTION-MARKS", centred=True)


def _dimensions(space: Modelspace, span: Floats, out: Floats, mm: float) -> None:
    sizes = {name: mm * size_mm for name, size_mm in _DIMENSION_MM.items()}
    digits = {"dimdec": decimals(1 / mm), "dimdsep": ord("."), "dimzin": 0, "dimpost": "<> m"}
    space.doc.dimstyles.new("MESHPILOT", {**sizes, **digits, "dimlfac": 1, "dimtad": 1, "dimtih": 0})
    (left, bottom), (right, top) = span.tolist()
    for end, angle in (((right, bottom), 0), ((left, top), 90)):
        space.add_linear_dim(
            out.tolist(), (left, bottom), end, angle=angle, dimstyle="MESHPILOT", dxfattribs={"layer": "DIMENSIONS"}
        ).render()


def _north(space: Modelspace, centre: Floats, north_rad: float, mm: float) -> None:
    ahead = mm * np.array([math.cos(north_rad), math.sin(north_rad)])
    aside = ahead[::-1] * (1, -1)
    arrow = np.array([(10, 0), (-8, 4), (-4, 0), (-8, -4), (10, 0)]) @ [ahead, aside]
    _lines(space, [centre + arrow], "NORTH")
    _text(space, "N", centre + 14 * ahead, 3.5 * mm, "NORTH", centred=True)


def _title(space: Modelspace, sheet: Sheet, block: TitleBlock, mm: float) -> float:
    """Under the view. Gives the height at which it ends."""
    size = f"Full size, in metres. Lettered for 1:{block.scale}." if block.scale else "No scale."
    small = [f"{sheet.subtitle}. {size} {block.day}.", block.scale_statement, *block.notes]
    lines = [
        (block.name, 5.0),
        (sheet.title, 3.5),
        *((part, 2.2) for line in small for part in textwrap.wrap(line, 130)),
    ]
    height = sheet.low[1] - 26 * mm
    for line, size_mm in lines:
        height -= 1.9 * size_mm * mm
        _text(space, line, np.array([sheet.low[0], height]), size_mm * mm, "TITLE")
    return height - 10 * mm


def _text(space: Modelspace, text: str, at: Floats, height: float, layer: str, centred: bool = False) -> None:
    plain = text.replace("^", "^ ").replace("%%", "%%%%%%")  # Both would start one of DXF's codes.
    align = TextEntityAlignment.MIDDLE_CENTER if centred else TextEntityAlignment.LEFT
    space.add_text(plain, height=height, dxfattribs={"layer": layer}).set_placement(at.tolist(), align=align)
